#pragma once
#include <atomic>
#include <chrono>
#include <future>
#include <variant>
#include <vector>

#include "job/engine.hpp"
#include "job/queue.hpp"
#include "job/transcode.hpp"
#include "media/audio.hpp"
#include "media/input.hpp"
#include "media/muxer.hpp"
#include "media/video_source.hpp"

namespace warp264::job {

// The stages of one transcode, each on a thread of its own:
//
//     demux -+-> decode, and feed the encoder -+-> mux
//            +-> copy or encode the audio -----+
//
// They start with the constructor. A failure of one stops them all, and so does the destructor.
class Pipeline {
public:
    Pipeline(const Options& options, const Engine& engine, media::Input& input, const std::filesystem::path& output,
             media::Warnings& warnings);
    ~Pipeline() { cancel(); }
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;

    // Whether all stages have ended.
    bool wait_for(std::chrono::milliseconds time);

    [[nodiscard]] bool is_encoding() const { return is_encoding_; }
    [[nodiscard]] Progress progress() const;

    // Waits for the end, and throws what stopped the stages if they failed.
    Report result();

private:
    using MuxItem = std::variant<std::vector<media::Track>, media::Packet>;  // the header, or data

    void open_audio();
    void start(void (Pipeline::*stage)(), const std::filesystem::path& file_to_blame);
    void cancel();

    void demux();
    void transcode_video();
    void transcode_audio();
    void mux();

    void announce_tracks(const media::VideoSource& source, const media::VideoEncoder& encoder, bool upright);

    const Options& options_;
    const Engine& engine_;
    media::Input& input_;
    media::Warnings& warnings_;
    media::Muxer muxer_;
    std::vector<std::unique_ptr<media::AudioPath>> audio_paths_;  // for the tracks after the video
    std::vector<media::Track> audio_tracks_;

    Queue<media::Packet> video_packets_{64};
    Queue<media::Packet> audio_packets_{1024};
    Queue<MuxItem> mux_items_{1024, 2};

    std::atomic<bool> is_encoding_ = false;
    std::atomic<int64_t> frames_written_ = 0;
    std::atomic<double> seconds_written_ = 0;
    Report report_;  // The video stage fills it in.
    double audio_seconds_ = 0;
    double mux_seconds_ = 0;

    std::vector<std::future<void>> stages_;  // Last, because their destructors wait for the threads.
};

}  // namespace warp264::job
