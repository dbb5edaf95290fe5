// The decoded picture buffer of Annex C, fed from a stream's own headers. FFmpeg forgives an overflow, and televisions
// do not.
#pragma once
#include "round_trip.hpp"

namespace warp264::test {

struct BufferUse {
    int declared_frames = 0;      // max_dec_frame_buffering
    int declared_references = 0;  // max_num_ref_frames
    int declared_reorder = 0;
    int most_frames = 0;
    int most_references = 0;
    int most_reorder = 0;
    int weighted_slices = 0;
};

// Each frame is decoded at its dts and shown at its pts. Throws if a slice names a reference that is gone.
BufferUse model_picture_buffer(const Coded& coded);

}  // namespace warp264::test
