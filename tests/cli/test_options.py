import json
import os
import pty
import subprocess
from pathlib import Path

from support import H264, WARP264, ProgramTest, ffmpeg, picture

NO_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}


class Options(ProgramTest):
    def setUp(self):
        super().setUp()
        ffmpeg(f"{picture(0.4)} {H264} in.mp4")

    def succeed(self, *options):
        words = [WARP264, "in.mp4", "out.mp4", "--overwrite", *options]
        return subprocess.run(words, capture_output=True, text=True, check=True, env=NO_GPU)

    def test_wrong_values_are_refused_with_what_is_valid(self):
        mistakes = {
            "--crf 52": "51",
            "--crf 0": "51",
            "--crf nan": "51",
            "--crf 2x": "51",
            "--bitrate fast": "4M",
            "--bitrate 0": "bitrate",
            "--bitrate 1e30M": "4M",
            "--crf 20 --bitrate 1M": "not both",
            "--maxrate 1M": "need each other",
            "--bitrate 2M --maxrate 1M --bufsize 1M": "from 2000000",
            "--maxrate 1M --bufsize x": "4M",
            "--cbr": "needs a bitrate",
            "--keyint 0": "from 1",
            "--bframes 8": "0 to 7",
            "--profile baseline --bframes 1": "no B-frames",
            "--profile high10": "baseline, main, high",
            "--level 4.3": "4.1, 4.2, 5",
            "--size big": "700M",
            "--size 700": "1k or more",
            "--size 1M --crf 20": "takes no crf",
            "--encoder copy --keyint 5": "takes no crf",
            "--preset veryslow": "fast, medium, slow",
            "--tune film": "psnr, ssim",
            "--device cuda:-1": "cuda:N",
            "--encoder x265": "warp, x264, nvenc, qsv",
            "--encoder qsv --tune psnr": "warp and x264",
            "--format avi": "mp4, mkv, ts, h264",
            "--start=-1": "1:30.5",
            "--start 1:60": "1:30.5",
            "--end inf": "10000000",
            "--end nan": "10000000",
            "--start 2 --end 0:02": "later than start",
            "--gpu-memory 1": "256M to 1024G",
            "--gpu-memory 10M": "256M to 1024G",
            "--encoder copy --crf 20": "takes no crf",
            "--encoder copy --start 1": "copy cannot",
            "--colour": "--colour",
        }
        for words, hint in mistakes.items():
            with self.subTest(words):
                self.assert_refused([WARP264, "in.mp4", "out.mp4", *words.split()], 2, hint)
        self.assert_refused([WARP264, "in.mp4"], 2, "OUT")
        self.assert_refused([WARP264, "in.mp4", "out.avi"], 2, ".mkv")
        self.assert_refused([WARP264, "in.mp4", "-", "--json"], 2, "standard output")

    def test_help_and_version(self):
        self.assertIn("--bitrate", self.succeed("--help").stdout)
        self.assertRegex(self.succeed("--version").stdout, r"^warp264 \d+\.\d+")

    def test_without_a_gpu_x264_runs_and_one_line_says_so(self):
        done = self.succeed()
        notice, summary = done.stderr.splitlines()
        self.assertRegex(notice, "no usable GPU .* x264")
        self.assertRegex(summary, r"^out.mp4: decoder cpu, encoder x264, device cpu .* 10 frames at .* fps, .* kB$")
        self.assertEqual(done.stdout, "")

    def test_the_cpu_alone_means_x264(self):
        done = self.succeed("--device", "cpu", "--json")
        self.assertEqual(json.loads(done.stdout)["encoder"], "x264")
        self.assertEqual(len(done.stderr.splitlines()), 1)

    def test_our_encoder_runs_without_a_gpu_in_every_preset_and_tune(self):
        for preset, tune in (("fast", "psnr"), ("medium", "visual"), ("slow", "ssim")):
            report = json.loads(self.succeed("--encoder", "warp", "--preset", preset, "--tune", tune, "--json").stdout)
            self.assertEqual((report["encoder"], report["device"], report["frames"]), ("warp", "cpu", 10))
            self.assertLessEqual({"decode", "mux"}, {stage["stage"] for stage in report["stages"]})

    def test_the_memory_budget_changes_no_byte(self):
        ffmpeg(f"-y {picture(12)} {H264} in.mp4")
        outputs = set()
        for budget in ((), ("--gpu-memory", "256M"), ("--gpu-memory", "1.5G")):
            self.succeed("--encoder", "warp", *budget)
            outputs.add(Path("out.mp4").read_bytes())
        self.assertEqual(len(outputs), 1)

    def test_what_cannot_be_had_is_an_error(self):
        for option, value in (("--device", "cuda"), ("--device", "cuda:99"), ("--encoder", "nvenc")):
            self.assert_refused([WARP264, "in.mp4", "out.mp4", option, value], 1, "cannot use", value, env=NO_GPU)

    def test_failures_are_json_too(self):
        for words, status in ((["missing.mp4", "out.mp4"], 1), (["in.mp4", "out.mp4", "--crf", "x"], 2)):
            done = self.assert_refused([WARP264, *words, "--json"], status)
            self.assertIn(json.loads(done.stdout)["error"], done.stderr)

    def test_a_terminal_gets_a_progress_bar(self):
        ffmpeg(f"{picture(20)} {H264} long.mkv")
        os.mkfifo("slow")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen([WARP264, "slow", "out.mp4", "--device", "cpu"], stderr=theirs) as process:
            os.close(theirs)
            # The job cannot end while the pipe is open.
            with Path("slow").open("wb") as pipe:
                pipe.write(Path("long.mkv").read_bytes()[:-1000])
                pipe.flush()
                screen = b""
                while b"left" not in screen and len(screen) < 50_000:
                    screen += os.read(ours, 1000)
        self.assertRegex(screen.decode(), r"\[#*\.*\] +\d+% \d+ frames, [\d.]+ fps, \d+:\d\d left")
        self.assertEqual(process.returncode, 3)
