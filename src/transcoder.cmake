# Everything around the encoder core: FFmpeg, the pipeline and the command line.
add_library(warp264_media STATIC
    src/media/aac_encoder.cpp
    src/media/audio.cpp
    src/media/audio_framing.cpp
    src/media/byte_stream.cpp
    src/media/clip.cpp
    src/media/colour.cpp
    src/media/conformer.cpp
    src/media/decoder_alarm.cpp
    src/media/excerpt.cpp
    src/media/ffmpeg.cpp
    src/media/frame.cpp
    src/media/frame_clock.cpp
    src/media/frame_count.cpp
    src/media/input.cpp
    src/media/library_encoder.cpp
    src/media/muxer.cpp
    src/media/nvdec.cpp
    src/media/planes.cpp
    src/media/replay_buffer.cpp
    src/media/scaler.cpp
    src/media/side_data.cpp
    src/media/size_forecast.cpp
    src/media/subtitles.cpp
    src/media/text_subtitles.cpp
    src/media/timeline.cpp
    src/media/video_copy.cpp
    src/media/video_decoder.cpp
    src/media/video_source.cpp
    src/media/warp_encoder.cpp)
target_link_libraries(warp264_media PUBLIC warp264_core fmt::fmt PRIVATE PkgConfig::FFMPEG)

add_library(warp264_job STATIC
    src/job/companions.cpp
    src/job/engine.cpp
    src/job/options.cpp
    src/job/output_file.cpp
    src/job/pass_planner.cpp
    src/job/pipeline.cpp
    src/job/size_budget.cpp
    src/job/transcode.cpp)
target_link_libraries(warp264_job PUBLIC warp264_media Threads::Threads)

add_executable(warp264
    src/cli/arguments.cpp
    src/cli/console.cpp
    src/cli/json.cpp
    src/cli/main.cpp
    src/cli/text.cpp)
target_link_libraries(warp264 PRIVATE warp264_job CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(src/cli/arguments.cpp PROPERTIES COMPILE_DEFINITIONS WARP264_VERSION="${PROJECT_VERSION}")
install(TARGETS warp264)
