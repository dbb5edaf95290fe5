// Stands in for NVIDIA's driver under libavcodec. Its "GPU memory" is the host's, and every picture that it decodes is
// one flat grey. It refuses AV1 and pictures narrower than 48, as an H100 does, and fails from the picture
// FAKE_NVDEC_FAILS_AT on. It reports the picture FAKE_NVDEC_CONCEALS as concealed, and makes it and later ones black.
#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_nvcuvid.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

struct Decoder {
    std::vector<uint8_t> grey, black;
    unsigned pitch;
    std::vector<std::atomic<long>> pictures;  // for each surface, how many had been decoded with its own
    long fails_at, conceals;
    long decoded = 0;
};

constexpr int success = 0, invalid_value = 1, launch_failure = 719;

long setting(const char* variable) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::atol(text) : INT32_MAX;
}

}  // namespace

extern "C" {

int cuvidGetDecoderCaps(CUVIDDECODECAPS* caps) {
    caps->bIsSupported = caps->eCodecType != cudaVideoCodec_AV1;
    caps->nMinWidth = 48;
    caps->nMaxWidth = caps->nMaxHeight = 4096;
    caps->nMaxMBCount = 65536;
    caps->nOutputFormatMask = 15;
    return success;
}

int cuvidCreateDecoder(Decoder** decoder, const CUVIDDECODECREATEINFO* request) {
    const auto pitch = static_cast<unsigned>(request->ulTargetWidth * (request->bitDepthMinus8 > 0 ? 2 : 1));
    const size_t bytes = pitch * request->ulTargetHeight * 2;
    *decoder = new Decoder{.grey = std::vector<uint8_t>(bytes, 128),
                           .black = std::vector<uint8_t>(bytes),
                           .pitch = pitch,
                           .pictures = std::vector<std::atomic<long>>(request->ulNumDecodeSurfaces),
                           .fails_at = setting("FAKE_NVDEC_FAILS_AT"),
                           .conceals = setting("FAKE_NVDEC_CONCEALS")};
    return success;
}

int cuvidDestroyDecoder(Decoder* decoder) {
    delete decoder;
    return success;
}

int cuvidDecodePicture(Decoder* decoder, const CUVIDPICPARAMS* picture) {
    decoder->pictures.at(picture->CurrPicIdx) = ++decoder->decoded;
    return decoder->decoded > decoder->fails_at ? launch_failure : success;
}

int cuvidGetDecodeStatus(Decoder* decoder, int index, CUVIDGETDECODESTATUS* status) {
    if (index >= std::ssize(decoder->pictures)) return invalid_value;
    const bool is_concealed = decoder->pictures[index] == decoder->conceals + 1;
    status->decodeStatus = is_concealed ? cuvidDecodeStatus_Error_Concealed : cuvidDecodeStatus_Success;
    return success;
}

int cuvidMapVideoFrame64(Decoder* decoder, int index, uint8_t** surface, unsigned* pitch, void* /*options*/) {
    *surface = (decoder->pictures.at(index) > decoder->conceals ? decoder->black : decoder->grey).data();
    *pitch = decoder->pitch;
    return success;
}

int cuDeviceGetAttribute(int* value, int /*attribute*/, int /*device*/) {
    *value = 32;
    return success;
}

int cuDeviceGetCount(int* count) {
    *count = 1;
    return success;
}

int cuDeviceComputeCapability(int* major, int* minor, int /*device*/) {
    *major = 9;
    *minor = 0;
    return success;
}

int cuCtxCreate_v2(const void** context, unsigned /*flags*/, int /*device*/) {
    *context = &success;
    return success;
}

int cuMemAlloc_v2(void** memory, size_t bytes) {
    *memory = std::malloc(bytes);
    return success;
}

int cuMemFree_v2(void* memory) {
    std::free(memory);
    return success;
}

int cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) { return cuMemAlloc_v2(memory, bytes); }

int cuMemFreeHost(void* memory) { return cuMemFree_v2(memory); }

int cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, void* /*stream*/) {
    auto* to = static_cast<char*>(copy->dstHost != nullptr ? copy->dstHost : reinterpret_cast<void*>(copy->dstDevice));
    const auto* from =
        static_cast<const char*>(copy->srcHost != nullptr ? copy->srcHost : reinterpret_cast<void*>(copy->srcDevice));
    for (size_t row = 0; row < copy->Height; ++row)
        std::memcpy(to + (copy->dstY + row) * copy->dstPitch, from + (copy->srcY + row) * copy->srcPitch,
                    copy->WidthInBytes);
    return success;
}
}
