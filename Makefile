# The front door. CMake does the building; docs/building.md describes the targets and these variables.
BUILD ?= build
CUDA ?= auto
SETUP ?= yes
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

SANITIZED := $(BUILD)-sanitize
THREADED := $(BUILD)-thread-sanitize
NEWEST := $(BUILD)-newest-ffmpeg
NEWEST_LIBRARIES := $(abspath $(NEWEST))/ffmpeg/lib
WHEEL := $(BUILD)-wheel
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS)
export SETUP JOBS
# Lets ccache serve the builds that pip makes elsewhere.
export CCACHE_BASEDIR ?= $(CURDIR)

.PHONY: all configure configure-python configure-sanitized demo wheel test test-long test-threads test-newest-ffmpeg lint format clean
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) -j $(JOBS) --target warp264 warp264_libraries

configure:
	@scripts/install-packages build
	@cuda=$$(scripts/cuda-flags $(CUDA) $(BUILD)/cuda) && \
	    cmake -G Ninja -B $(BUILD) --log-level=WARNING $$cuda $(CMAKE_FLAGS)

configure-python: configure
	@scripts/python-env $(BUILD)
	@cmake -B $(BUILD) --log-level=WARNING

configure-sanitized: configure
	@cmake -G Ninja -B $(SANITIZED) --log-level=WARNING -DWARP264_SANITIZE=ON $(CMAKE_FLAGS)

demo: all
	ffmpeg -v error -y -f lavfi -i testsrc2=size=640x360:rate=30:duration=5 -f lavfi -i sine=duration=5 \
	    -c:v libx264 -preset veryfast -crf 12 -c:a flac $(BUILD)/sample.mkv
	$(BUILD)/warp264 $(BUILD)/sample.mkv $(BUILD)/sample.mp4 --encoder warp --overwrite

wheel: configure
	cuda=$$(scripts/cuda-flags $(CUDA:auto=yes) $(BUILD)/cuda) && scripts/release-wheel $(WHEEL) $$cuda $(CMAKE_FLAGS)

test: configure-python configure-sanitized
	cmake --build $(BUILD) -j $(JOBS)
	$(CTEST) --test-dir $(BUILD) -LE long
	cmake --build $(SANITIZED) -j $(JOBS) --target warp264_core_tests
	$(CTEST) --test-dir $(SANITIZED)/tests/core -LE long

test-long: configure-python configure-sanitized
	cmake --build $(BUILD) -j $(JOBS)
	@scripts/install-packages browser
	$(MAKE) wheel
	CMAKE_ARGS='$(CMAKE_FLAGS)' $(CTEST) --test-dir $(BUILD) -E corruptions
	cmake --build $(SANITIZED) -j $(JOBS)
	$(CTEST) --test-dir $(SANITIZED) -LE long
	$(CTEST) --test-dir $(SANITIZED) -R corruptions
	$(MAKE) test-threads test-newest-ffmpeg

test-threads: configure
	cmake -G Ninja -B $(THREADED) --log-level=WARNING -DWARP264_SANITIZE=thread $(CMAKE_FLAGS)
	cmake --build $(THREADED) -j $(JOBS) --target warp264
	$(CTEST) --test-dir $(THREADED) -R 'cases.x264|cli.(failures|pipes|cuts|copy|tracks)'

# Only the libraries are the newest: the tests still make their inputs and judge the outputs with the system's FFmpeg.
# They need the C++ library that comes with them, which is newer than the compiler's.
test-newest-ffmpeg: configure
	test -d $(NEWEST)/ffmpeg || micromamba create -y -q -p $(abspath $(NEWEST))/ffmpeg -c conda-forge 'ffmpeg=*=gpl*'
	PKG_CONFIG_PATH=$(NEWEST_LIBRARIES)/pkgconfig \
	    cmake -G Ninja -B $(NEWEST) --log-level=WARNING -DWARP264_CUDA=OFF \
	    -DCMAKE_EXE_LINKER_FLAGS='-L$(NEWEST_LIBRARIES) -Wl,-rpath,$(NEWEST_LIBRARIES)' $(CMAKE_FLAGS)
	cmake --build $(NEWEST) -j $(JOBS)
	$(CTEST) --test-dir $(NEWEST) -LE long

lint: configure-python
	scripts/lint check $(BUILD) $(JOBS)

format:
	scripts/lint format $(BUILD)

clean:
	rm -rf $(BUILD) $(SANITIZED) $(THREADED) $(NEWEST) $(WHEEL)
