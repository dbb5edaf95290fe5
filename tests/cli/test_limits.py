import os
import resource
import struct
import zlib
from pathlib import Path

from support import H264, ProgramTest, command, ffmpeg, picture


def cap_memory():
    if "WARP264_SANITIZED" not in os.environ:  # The sanitizers reserve terabytes.
        resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


class Limits(ProgramTest):
    def assert_beyond_limit(self, name, *parts):
        self.assert_refused(command(name, "out.mp4", "--device", "cpu"), 1, name, *parts, preexec_fn=cap_memory)

    def test_pictures_that_are_too_large_are_refused_with_the_limit(self):
        ffmpeg("-f lavfi -i color=size=12000x4400:duration=0.04 -c:v libx264 -preset ultrafast in.mp4")
        for name in ("in.mkv", "in.ts"):
            ffmpeg(f"-i in.mp4 -c copy {name}")
        for name in ("in.mp4", "in.mkv", "in.ts"):
            self.assert_beyond_limit(name, "12000x4400", "8192x4320")

    def test_a_tiny_file_cannot_ask_for_a_huge_picture(self):
        header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 16000, 16000, 16, 6, 0, 0, 0))
        data = png_chunk(b"IDAT", zlib.compress(bytes(1000)))
        Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + data + png_chunk(b"IEND", b""))
        self.assert_beyond_limit("in.png", "16000x16000")

    def test_too_many_streams_are_refused_with_the_limit(self):
        ffmpeg(f"{picture(0.04)} {H264} one.mkv")
        ffmpeg(f"-i one.mkv {'-map 0 ' * 257} -c copy in.mkv")
        self.assert_beyond_limit("in.mkv", "257", "256")
