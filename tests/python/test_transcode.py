"""transcode is the command line."""

import re
import subprocess
import sys
from pathlib import Path

from clips import PackageTest
from support import H264, ffmpeg, picture, streams

import warp264
from warp264._options import OPTIONS


def program(*words):
    return subprocess.run([sys.executable, "-m", "warp264", *words], capture_output=True, check=True, text=True).stdout


class Transcode(PackageTest):
    def setUp(self):
        super().setUp()
        ffmpeg(f"{picture()} {H264} in.mkv")

    def test_it_gives_the_file_of_the_program(self):
        options = {
            "bitrate": 2e5,
            "cbr": True,
            "scale": "48x32",
            "gpu_memory": "1G",
            "keep_location": False,
            "end": None,
        }
        report = warp264.transcode("in.mkv", Path("a.mp4"), encoder="warp", **options)
        program("in.mkv", "b.mp4", "--encoder=warp", "--bitrate=200k", "--cbr", "--scale=48x32")
        self.assertEqual(Path("a.mp4").read_bytes(), Path("b.mp4").read_bytes())
        self.assertEqual((report["frames"], report["width"], streams("a.mp4")[0]["width"]), (25, 48, 48))

    def test_every_option_is_a_keyword(self):
        listed = set(re.findall(r"^ {2,10}--([\w-]+)", program("--help"), re.MULTILINE)) - {"json", "version"}
        self.assertEqual({option.name for option in OPTIONS.values()}, listed)

    def test_failures(self):
        self.assertRaisesRegex(ValueError, "preset must be one of", warp264.transcode, "in.mkv", "a.mp4", preset="x")
        self.assertRaisesRegex(warp264.Error, "caf\udce9.mkv: cannot open", warp264.transcode, "caf\udce9.mkv", "a.mp4")
        self.assertRaisesRegex(warp264.Error, "is the input", warp264.transcode, "in.mkv", "in.mkv", overwrite=True)

    def test_damage_is_a_warning(self):
        data = Path("in.mkv").read_bytes()
        Path("cut.mkv").write_bytes(data[: len(data) // 2])
        with self.assertWarnsRegex(RuntimeWarning, "damaged near"):
            self.assertTrue(warp264.transcode("cut.mkv", "a.mp4")["damaged"])

    def test_what_the_progress_raises_stops_the_job(self):
        def give_up(progress):
            raise KeyboardInterrupt(progress.pass_number)

        ffmpeg("-stream_loop 2000 -i in.mkv -c copy long.mkv")
        self.assertRaisesRegex(KeyboardInterrupt, "1", warp264.transcode, "long.mkv", "a.mp4", progress=give_up)
        self.assertEqual({path.name for path in Path().iterdir()}, {"in.mkv", "long.mkv"})
