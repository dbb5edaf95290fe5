// Owning pointers to FFmpeg's objects, for headers that must not include FFmpeg's own.
#pragma once
#include <memory>

struct AVBufferRef;
struct AVCodecContext;
struct AVCodecParameters;
struct AVFormatContext;
struct AVFrame;
struct AVPacket;
struct AVStream;
struct SwrContext;
struct SwsContext;

namespace warp264::media {

struct Release {
    void operator()(AVBufferRef* buffer) const;
    void operator()(AVCodecContext* codec) const;
    void operator()(AVCodecParameters* parameters) const;
    void operator()(AVFormatContext* format) const;
    void operator()(AVFrame* frame) const;
    void operator()(AVPacket* packet) const;
    void operator()(SwrContext* resampler) const;
    void operator()(SwsContext* scaler) const;
};

template <class T>
using Handle = std::unique_ptr<T, Release>;

}  // namespace warp264::media
