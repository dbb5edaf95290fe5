add_executable(warp264_media_tests
    core/footage.cpp
    core/round_trip.cpp
    media/blend_test.cpp
    media/clocks_test.cpp
    media/device_faults_test.cpp
    media/filters_test.cpp
    media/frame_count_test.cpp
    media/gpu_damage_test.cpp
    media/gpu_test.cpp
    media/parallel_decoder_test.cpp
    media/planes_test.cpp
    media/queue_test.cpp)
target_link_libraries(warp264_media_tests PRIVATE warp264_job PkgConfig::FFMPEG GTest::gtest_main)
gtest_discover_tests(warp264_media_tests DISCOVERY_MODE PRE_TEST)
add_subdirectory(nvdec)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(cases ${PROJECT_BINARY_DIR}/cases)
set(environment WARP264=$<TARGET_FILE:warp264> WARP264_CASES=${cases} PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
if(WARP264_SANITIZE)
    list(APPEND environment WARP264_SANITIZED=1
        TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/thread-sanitizer.supp)
endif()

# Runs tests/FOLDER/test_TOPIC.py. Further arguments are environment variables.
function(add_python_test name folder topic)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest test_${topic}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment};${ARGN}" TIMEOUT 1800)
endfunction()

set(judge Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/cases/cases.py --jobs 1)
add_test(NAME cases.make COMMAND ${judge} make ${cases})
set_tests_properties(cases.make PROPERTIES FIXTURES_SETUP cases)

foreach(encoder warp x264)
    foreach(topic picture timing audio failures pipes rate)
        add_python_test(cli.${topic}.${encoder} cli ${topic} WARP264_ENCODER=${encoder})
    endforeach()
    add_test(NAME cases.${encoder} COMMAND ${judge} --timeout 300 check ${cases} --
        $<TARGET_FILE:warp264> {in} {out} --encoder ${encoder} --device cpu)
    set_tests_properties(cases.${encoder}
        PROPERTIES FIXTURES_REQUIRED cases RESOURCE_LOCK cases ENVIRONMENT "${environment}")
endforeach()
foreach(topic cuts limits options tracks filters filter_jobs audio_options overlays subtitles)
    add_python_test(cli.${topic} cli ${topic})
endforeach()
add_python_test(cli.frame_rates.warp cli filter_jobs.FrameRates WARP264_ENCODER=warp)
add_python_test(cli.copy cli copy WARP264_ENCODER=copy)
add_subdirectory(api)
add_subdirectory(nvenc)
add_subdirectory(batch)
add_python_test(bench.scripts bench scripts)
add_python_test(bench.filter_scripts bench filter_scripts)
if(NOT WARP264_SANITIZE)
    add_test(NAME bench.quality
        COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bench/baseline.py --warp264 $<TARGET_FILE:warp264>)
endif()

add_python_test(cli.corruptions cli long.Corruptions)
add_python_test(cli.two_hours cli long.TwoHours)
set_tests_properties(cli.corruptions PROPERTIES FIXTURES_REQUIRED cases)
set_tests_properties(cli.corruptions cli.two_hours PROPERTIES LABELS long)
