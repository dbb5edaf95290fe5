import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

from support import H264, ProgramTest, command, ffmpeg, frame_times, picture, probe


class Failures(ProgramTest):
    def setUp(self):
        super().setUp()
        ffmpeg(f"{picture(2)} {H264} -g 10 -movflags faststart in.mp4")
        self.video = Path("in.mp4").read_bytes()

    def test_bad_inputs_get_one_line_and_no_output(self):
        Path("empty.mp4").touch()
        Path("folder.mp4").mkdir()
        Path("noise.mp4").write_bytes(random.Random(1).randbytes(5000))
        Path("notes.txt").write_text("Not a video.\n" * 500)
        Path("header.mp4").write_bytes(self.video[: self.video.index(b"mdat") + 4])
        ffmpeg("-f lavfi -i sine=d=0.1 song.m4a")
        causes = {
            "missing.mp4": "No such file",
            "empty.mp4": "empty",
            "folder.mp4": "directory",
            "noise.mp4": "cannot read it as video",
            "notes.txt": "cannot read it as video",
            "header.mp4": "no frame",
            "song.m4a": "no video",
        }
        for name, cause in causes.items():
            with self.subTest(name):
                self.assert_refused(command(name, "out.mp4"), 1, name, cause)

    def test_a_playlist_opens_no_other_file(self):
        ffmpeg("-i in.mp4 -c copy part.ts")
        part = Path("part.ts").resolve()
        Path("list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{part}\n#EXT-X-ENDLIST\n")
        Path("list.txt").write_text("ffconcat version 1.0\nfile in.mp4\n")
        for name in ("list.m3u8", "list.txt", "concat:part.ts|part.ts"):
            self.assert_refused(command(name, "out.mp4"), 1, name)

    def test_a_name_is_only_a_name(self):
        for name in ("pipe:0.mp4", '-it\'s "100%d" {é日本}.mp4', os.fsdecode(b"latin\xe9.mp4")):
            Path(name).write_bytes(self.video)
            self.assertEqual(self.transcode(name, f"{name}.mp4")["frames"], 50)
            self.assertTrue(Path(f"{name}.mp4").is_file())

    def test_control_characters_do_not_reach_the_terminal(self):
        self.assert_refused(command("a\x1b[2J\n\u009b.mp4", "out.mp4"), 1, "a\\x1b[2J\\x0a\\xc2\\x9b.mp4")

    def test_an_existing_output_is_replaced_only_on_request(self):
        Path("out.mp4").write_text("precious")
        Path("out.mp4").chmod(0o600)
        self.assert_refused(command("in.mp4", "out.mp4"), 1, "out.mp4", "--overwrite")
        self.transcode("in.mp4")
        self.assertEqual(len(frame_times("out.mp4")), 50)
        self.assertEqual(Path("out.mp4").stat().st_mode & 0o777, 0o600)

    def test_the_input_is_never_replaced(self):
        Path("soft.mp4").symlink_to("in.mp4")
        Path("hard.mp4").hardlink_to("in.mp4")
        for alias in ("in.mp4", "./in.mp4", "soft.mp4", "hard.mp4"):
            self.assert_refused(command("in.mp4", alias, "--overwrite"), 1, "is the input")

    def test_a_missing_folder_is_named(self):
        self.assert_refused(command("in.mp4", "nowhere/out.mp4"), 1, "nowhere/out.mp4", "No such file")

    def test_a_failed_write_leaves_the_old_output(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        for output in ("out.mp4", "out.mkv"):
            Path(output).write_text("precious")
            words = command("in.mp4", output, "--overwrite", "--device", "cpu")
            self.assert_refused(words, 1, output, "File too large", preexec_fn=limit_file_size)

    def test_a_cut_off_file_gives_what_it_has_and_a_warning(self):
        ffmpeg("-i in.mp4 -c copy in.mkv")
        for name in ("in.mp4", "in.mkv"):
            os.truncate(name, len(self.video) * 2 // 3)
            report = self.transcode(name, status=3)
            self.assertTrue(report["damaged"])
            self.assertIn("damaged near", report["warnings"][0])
            self.assertTrue(20 <= report["frames"] < 50, report["frames"])

    def test_damage_inside_a_frame_is_noticed_and_placed(self):
        hevc = "-c:v libx265 -preset ultrafast -crf 10 -x265-params log-level=error"
        for options in (f"{H264} -bf 0", H264, "-c:v mpeg4 -q:v 2", hevc):
            with self.subTest(options):
                ffmpeg(f"-y {picture(4)} {options} -g 25 in.mp4")
                packet = probe("in.mp4", "-show_packets")["packets"][50]
                with Path("in.mp4").open("r+b") as file:
                    file.seek(int(packet["pos"]) + 6)
                    file.write(b"\xff" * (int(packet["size"]) // 2))
                self.assertRegex(self.transcode("in.mp4", status=3)["warnings"][0], r"damaged near (1\.9|2\.\d) s")

    def test_bad_reception_does_not_stop_the_job(self):
        tracks = "-map 0 -map 1 -map 1 -map 1 -c:a:0 aac -c:a:1 eac3 -c:a:2 ac3"
        data = bytearray(ffmpeg(f"{picture(4)} -f lavfi -i anoisesrc=d=4:seed=1 {H264} {tracks} -f mpegts -"))
        chance = random.Random(1)
        for _ in range(2000):
            data[chance.randrange(len(data) // 4, len(data))] = chance.randrange(256)
        Path("in.ts").write_bytes(data)
        for output in ("out.mp4", "out.mkv"):
            report = self.transcode("in.ts", output, status=3)
            self.assertTrue(report["damaged"])
            self.assertGreater(report["frames"], 70)

    def interrupt(self, number):
        """Sends a signal to a job whose input has stalled, and waits for its end with the pipe still open."""
        with subprocess.Popen(
            command("-", "out.mp4", "--overwrite"),
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            process.stdin.write(ffmpeg(f"{picture(30)} {H264} -f matroska -")[:-1000])
            process.stdin.flush()
            self.wait_until(lambda: any(Path().glob(".warp264-*")))
            process.send_signal(number)
            self.assertEqual(process.wait(120), -number)

    def test_a_signal_leaves_no_file(self):
        before = self.snapshot()
        for number in (signal.SIGINT, signal.SIGTERM):
            self.interrupt(number)
            self.assertEqual(self.snapshot(), before)

    def test_being_killed_leaves_the_old_output(self):
        Path("out.mp4").write_text("precious")
        self.interrupt(signal.SIGKILL)
        self.assertEqual(Path("out.mp4").read_text(), "precious")

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
