# Everything around the encoder core: FFmpeg, the pipeline and the command line.
foreach(folder media job batch monitor sizing cli)
    file(GLOB_RECURSE ${folder}_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${folder}/*.cpp)
endforeach()

add_library(warp264_media STATIC ${media_sources})
target_link_libraries(warp264_media PUBLIC warp264_core fmt::fmt PRIVATE PkgConfig::FFMPEG ${CMAKE_DL_LIBS})
# Where FFmpeg's prefix has a libiconv, as conda's has, its header hides that of the C library.
find_library(PREFIX_ICONV iconv PATHS ${FFMPEG_LIBRARY_DIRS} NO_DEFAULT_PATH)
if(PREFIX_ICONV)
    target_link_libraries(warp264_media PRIVATE ${PREFIX_ICONV})
endif()

add_library(warp264_job STATIC ${job_sources})
target_link_libraries(warp264_job PUBLIC warp264_media Threads::Threads nlohmann_json::nlohmann_json)

list(FILTER monitor_sources EXCLUDE REGEX "nvml\\.cpp$")
add_library(warp264_operations STATIC ${batch_sources} ${monitor_sources} ${sizing_sources})
target_link_libraries(warp264_operations PUBLIC warp264_job PRIVATE ${CMAKE_DL_LIBS})
# scripts/cuda-flags fetches the header for a toolkit that lacks it.
find_path(WARP264_NVML nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/cuda/nvml/nvidia/cu13/include)
if(WARP264_NVML)
    target_sources(warp264_operations PRIVATE ${CMAKE_CURRENT_LIST_DIR}/monitor/nvml.cpp)
    set_source_files_properties(src/monitor/nvml.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${WARP264_NVML}")
else()
    target_sources(warp264_operations PRIVATE ${CMAKE_CURRENT_LIST_DIR}/monitor/no_nvml.cpp)
endif()

pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
add_executable(warp264 ${cli_sources})
target_link_libraries(warp264 PRIVATE warp264_operations CLI11::CLI11 PkgConfig::NCURSES)
set_source_files_properties(src/cli/arguments.cpp PROPERTIES COMPILE_DEFINITIONS WARP264_VERSION="${PROJECT_VERSION}")
install(TARGETS warp264)
