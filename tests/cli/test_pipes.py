import os
import pty
import subprocess
from pathlib import Path

from support import (
    H264,
    ProgramTest,
    beep,
    beep_time,
    command,
    cues,
    ffmpeg,
    frame_numbers,
    frame_times,
    numbered,
    probe,
    write_srt,
)  # fmt: skip


class Pipes(ProgramTest):
    def setUp(self):
        super().setUp()
        ffmpeg(f"{numbered(2)} {beep()} {H264} -c:a ac3 in.mkv")

    def through_pipes(self, source, *options):
        done = subprocess.run(command("-", "-", *options), input=Path(source).read_bytes(), capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        Path("out").write_bytes(done.stdout)
        return done

    def test_every_format_goes_through_pipes_whole_and_in_sync(self):
        for name, demuxer in (("mp4", "mp4"), ("mkv", "matroska"), ("ts", "mpegts"), ("h264", "h264")):
            with self.subTest(name):
                done = self.through_pipes("in.mkv", "--format", name)
                self.assertIn(demuxer, probe("out", "-show_format")["format"]["format_name"])
                self.assertEqual(frame_numbers("out"), list(range(50)))
                if name == "h264":
                    self.assertIn(b"(audio, ac3) is left out", done.stderr)
                else:
                    self.assertAlmostEqual(beep_time("out") - frame_times("out")[0], 1.2, delta=0.015)

    def test_the_default_is_fragmented_mp4_with_its_subtitles(self):
        write_srt("a.srt", (0.5, 1, "One"), (11, 12, "Two"), (25, 26, "Three"))
        ffmpeg(f"{numbered(30)} -i a.srt {H264} long.mkv")
        self.assertGreater(self.through_pipes("long.mkv").stdout.count(b"moof"), 2)
        self.assertEqual([(start, text) for start, _, text in cues("out")], [(0.5, "One"), (11, "Two"), (25, "Three")])

    def test_a_file_gets_its_format_from_its_name_unless_one_is_given(self):
        for output, options, demuxer in (
            ("a.ts", "", "mpegts"),
            ("a.264", "", "h264"),
            ("a.bin", "--format=mkv", "matroska"),
        ):
            self.transcode("in.mkv", output, *options.split())
            self.assertIn(demuxer, probe(output, "-show_format")["format"]["format_name"])

    def test_an_mp4_with_its_index_last_needs_a_file(self):
        ffmpeg(f"{numbered(20)} -f lavfi -i anoisesrc=d=20 {H264} in.mp4")
        with Path("in.mp4").open("rb") as file:
            self.assertEqual(self.transcode("-", stdin=file)["frames"], 500)
        with subprocess.Popen(["cat", "in.mp4"], stdout=subprocess.PIPE) as source:
            self.assert_refused(command("-", "new.mp4"), 1, "standard input", "index", stdin=source.stdout)

    def fail_to_write(self, output, *parts):
        done = subprocess.run(
            command("in.mkv", "-", "--device", "cpu"), stdout=output, stderr=subprocess.PIPE, text=True
        )
        self.assertEqual(done.returncode, 1)
        for part in ("standard output", *parts):
            self.assertIn(part, done.stderr)

    def test_a_full_disk_and_a_closed_pipe_are_failures(self):
        with Path("/dev/full").open("wb") as full:
            self.fail_to_write(full, "No space left")
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.fail_to_write(writer, "Broken pipe")

    def test_video_does_not_go_to_a_terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.fail_to_write(ends[1], "terminal")

    def test_the_input_is_safe_behind_a_redirection(self):
        before = self.snapshot()
        with Path("in.mkv").open("r+b") as file:
            self.fail_to_write(file, "is the input")
            self.assert_refused(command("-", "in.mkv", "--overwrite"), 1, "is the input", stdin=file)
        self.assertEqual(self.snapshot(), before)
