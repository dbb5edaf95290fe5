# The encoder and all that it stands on. It needs no FFmpeg.
set(core_folders compute h264 picture encoder)
list(TRANSFORM core_folders PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(TRANSFORM core_folders APPEND /*.cpp OUTPUT_VARIABLE core_patterns)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${core_patterns})
list(FILTER core_sources EXCLUDE REGEX "/(cuda_device|no_cuda)\\.cpp$")

add_library(warp264_core STATIC ${core_sources})
target_include_directories(warp264_core PUBLIC ${CMAKE_CURRENT_LIST_DIR})
target_link_libraries(warp264_core PUBLIC fmt::fmt Threads::Threads)
# Kernels view pixels as words. Rate control must round alike whatever instructions the build may use.
target_compile_options(warp264_core PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing -ffp-contract=off>)

if(WARP264_SANITIZE)
    target_compile_definitions(warp264_core PUBLIC WARP264_REVERSE_LANES)
endif()

if(WARP264_CUDA)
    list(TRANSFORM core_folders APPEND /*.cu OUTPUT_VARIABLE kernel_patterns)
    file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${kernel_patterns})
    target_sources(warp264_core PRIVATE ${CMAKE_CURRENT_LIST_DIR}/compute/cuda_device.cpp ${kernel_sources})
    target_compile_definitions(warp264_core PUBLIC WARP264_WITH_CUDA)
    target_compile_options(warp264_core PRIVATE
        $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -lineinfo -Xcompiler=-fno-strict-aliasing>)
    target_link_libraries(warp264_core PRIVATE CUDA::cudart_static)
else()
    target_sources(warp264_core PRIVATE ${CMAKE_CURRENT_LIST_DIR}/compute/no_cuda.cpp)
endif()
