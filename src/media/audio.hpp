#pragma once
#include <memory>

#include "media/track.hpp"
#include "media/warnings.hpp"

namespace warp264::media {

// Takes one audio track from the input to the output.
class AudioPath {
public:
    virtual ~AudioPath() = default;

    [[nodiscard]] virtual Track output() const = 0;
    virtual void send(Handle<AVPacket> data) = 0;
    virtual void finish() = 0;
};

using AudioSink = std::function<void(Handle<AVPacket>)>;

// Copies the track if players expect its codec in the container, and otherwise makes AAC of it.
std::unique_ptr<AudioPath> open_audio(const Track& track, Container container, AudioSink sink, Warnings& warnings);

}  // namespace warp264::media
