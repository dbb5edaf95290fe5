add_executable(warp264_media_tests
    media/clocks_test.cpp
    media/gpu_test.cpp
    media/planes_test.cpp
    media/queue_test.cpp)
target_link_libraries(warp264_media_tests PRIVATE warp264_job PkgConfig::FFMPEG GTest::gtest_main)
gtest_discover_tests(warp264_media_tests DISCOVERY_MODE PRE_TEST)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

# Runs tests/FOLDER/test_TOPIC.py. Further arguments are environment variables.
function(add_python_test name folder topic)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest test_${topic}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    set(environment WARP264=$<TARGET_FILE:warp264> PYTHONPATH=${PROJECT_SOURCE_DIR}/bench ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

foreach(encoder warp x264)
    foreach(topic picture timing audio failures)
        add_python_test(cli.${topic}.${encoder} cli ${topic} WARP264_ENCODER=${encoder})
    endforeach()
endforeach()
add_python_test(cli.options cli options)
add_python_test(bench.scripts bench scripts)
