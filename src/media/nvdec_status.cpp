#include "media/nvdec_status.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "media/ffmpeg.hpp"
#include "media/ffmpeg_cuda.hpp"

namespace warp264::media {
namespace {

// CUVIDGETDECODESTATUS, of NVIDIA's cuviddec.h.
struct DecodeStatus {
    enum : int { error = 8, concealed_error = 9 };
    int value;
    std::array<unsigned, 31> reserved;
    std::array<void*, 8> reserved_pointers;
};
using StatusQuery = int(void* decoder, int surface, DecodeStatus* status);

constexpr int most_surfaces = 32;

// libavcodec has no call that gives NVDEC's handle. These mirror its private NVDECFrame, which is a surface's second
// buffer, and the start of its NVDECDecoder. `make test-newest-ffmpeg` fails if they change.
struct MappedSurface {
    std::array<unsigned, 2> indices;
    std::array<void*, 2> index_owners;
    void* decoder;
};
struct DecoderStart {
    void* handle;
    std::array<void*, 6> contexts;  // CUDA's is among them, at a place that varies.
};

// Null unless all looks as expected.
void* handle_of(const AVFrame& picture) {
    const AVBufferRef* mapping = picture.buf[1];
    if (picture.format != AV_PIX_FMT_CUDA || mapping == nullptr || mapping->size != sizeof(MappedSurface))
        return nullptr;
    const void* decoder = reinterpret_cast<const MappedSurface*>(mapping->data)->decoder;
    if (avcodec_version() <= AV_VERSION_INT(60, 3, 100))  // FFmpeg 6.0
        decoder = static_cast<const AVBufferRef*>(decoder)->data;
    else if (avcodec_version() < AV_VERSION_INT(60, 31, 0))  // The change came at some time before 6.1.
        return nullptr;
    const auto& start = *static_cast<const DecoderStart*>(decoder);
    const void* cuda = cuda_context(*frames_context(*picture.hw_frames_ctx).device_ref).cuda_ctx;
    return std::ranges::count(start.contexts, cuda) > 0 ? start.handle : nullptr;
}

}  // namespace

void ask_for_surfaces([[maybe_unused]] AVCodecContext& decoder) {
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT  // From FFmpeg 6.0 on, the default is a copy.
    decoder.hwaccel_flags |= AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#endif
}

bool nvdec_has_met_damage(const AVFrame& picture) {
    void* const decoder = handle_of(picture);
    if (decoder == nullptr) return false;
    static auto* const query =
        reinterpret_cast<StatusQuery*>(dlsym(dlopen("libnvcuvid.so.1", RTLD_LAZY), "cuvidGetDecodeStatus"));
    // The driver answers without waiting, and refuses a surface that the decoder does not have.
    DecodeStatus status{};
    for (int surface = 0; surface < most_surfaces && query(decoder, surface, &status) == 0; ++surface)
        if (status.value == DecodeStatus::error || status.value == DecodeStatus::concealed_error) return true;
    return false;
}

}  // namespace warp264::media
