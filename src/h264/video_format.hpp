#pragma once

namespace warp264::h264 {

enum class Profile { baseline = 66, main = 77, high = 100 };  // Baseline is Constrained Baseline.

struct Ratio {
    int numerator = 0;
    int denominator = 1;
};

// Code points of ITU-T H.273, which FFmpeg's enums share; 2 means unspecified.
struct Colour {
    int primaries = 2;
    int transfer = 2;
    int matrix = 2;
    bool full_range = false;
    int chroma_location = 0;  // chroma_sample_loc_type: 0 left, 1 centre, 2 top left, 3 top, 4 bottom left, 5 bottom
};

// What a stream's headers say about its pictures.
struct VideoFormat {
    int width = 0;  // Even, as is the height.
    int height = 0;
    Ratio frame_rate{30, 1};  // The average, where it varies.
    bool constant_frame_rate = true;
    Ratio pixel_aspect{0, 1};  // 0 if unknown
    Colour colour;
};

}  // namespace warp264::h264
