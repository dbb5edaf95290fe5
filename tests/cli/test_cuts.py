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
    streams,
    write_chapters,
    write_srt,
)  # fmt: skip


class Cuts(ProgramTest):
    def cut(self, source, start, end, output="out.mp4"):
        return self.transcode(source, output, "--crf", "12", "--start", start, "--end", end)

    def test_exactly_the_frames_from_start_to_end_are_kept(self):
        sources = {
            "closed.mp4": f"{H264} -g 10",
            "open.mkv": f"{H264} -g 12 -x264-params open-gop=1",
            "refresh.mkv": f"{H264} -g 10 -bf 0 -intra-refresh 1",
            "broadcast.ts": "-c:v mpeg2video -q:v 2 -bf 2 -g 12",
            "bare.264": f"{H264} -g 10",
        }
        for name, options in sources.items():
            with self.subTest(name):
                ffmpeg(f"{numbered(4)} {options} {name}")
                self.cut(name, "2.32", "0:03")
                self.assertEqual(frame_numbers("out.mp4"), list(range(58, 75)))
                self.assert_times(frame_times("out.mp4"), [n / 25 for n in range(17)])

    def test_a_cut_between_frames_starts_at_zero_and_in_sync(self):
        for codec in ("aac", "pcm_s16le"):
            ffmpeg(f"-y {numbered(2)} {beep()} {H264} -c:a {codec} in.mov")
            self.cut("in.mov", "0.41", "1.59")
            self.assertEqual(frame_numbers("out.mp4"), list(range(11, 40)))
            self.assertEqual(frame_times("out.mp4")[0], 0)
            self.assertAlmostEqual(beep_time("out.mp4"), 1.2 - 0.44, delta=0.003)
            self.assertAlmostEqual(float(streams("out.mp4", "a")[0]["duration"]), 1.15, delta=0.03)

    def test_a_late_start_is_found_by_seeking(self):
        ffmpeg(f"{numbered(200, rate=1)} {beep(8000, 200, 150.5)} {H264} -g 7 -c:a flac in.mkv")
        self.cut("in.mkv", "2:30", "2:33")
        self.assertEqual(frame_numbers("out.mp4"), [150, 151, 152])
        self.assertAlmostEqual(beep_time("out.mp4"), 0.5, delta=0.003)

    def test_a_cut_within_a_pause_shows_the_frame_that_was_on_screen(self):
        ffmpeg(f"{numbered(0.4)} -vf setpts=PTS+gte(N\\,5)*3/TB -fps_mode passthrough {H264} -bf 0 in.mp4")
        self.cut("in.mp4", "1", "3.3")
        self.assertEqual(frame_numbers("out.mp4"), [4, 5, 6, 7])
        self.assert_times(frame_times("out.mp4"), [0, 2.2, 2.24, 2.28])

    def test_subtitles_and_chapters_are_cut_too(self):
        write_srt("a.srt", (0.1, 0.3, "Before"), (0.8, 1.4, "Across"), (2.5, 3.5, "Last"), (3.6, 3.9, "After"))
        write_chapters("chapters.txt", (0, 0.5, "A"), (0.5, 2, "B"), (2, 3.2, "C"), (3.2, 4, "D"))
        ffmpeg(f"{numbered(4)} -i a.srt -i chapters.txt -map_chapters 2 {H264} -c:s srt in.mkv")
        for output in ("out.mp4", "out.mkv"):
            self.cut("in.mkv", "1", "3", output)
            self.assertEqual(cues(output), [(0, 0.4, "Across"), (1.5, 2, "Last")])
            chapters = probe(output, "-show_chapters")["chapters"]
            self.assertEqual([(float(c["start_time"]), c["tags"]["title"]) for c in chapters], [(0, "B"), (1, "C")])

    def test_a_start_beyond_the_end_is_refused(self):
        ffmpeg(f"{numbered(1)} {H264} in.mp4")
        self.assert_refused(command("in.mp4", "out.mp4", "--start", "100"), 1, "in.mp4", "ends at 1.000 s")
        self.assert_refused(command("in.mp4", "out.mp4", "--start", "0.98"), 1, "last frame starts at 0.960 s")

    def test_damage_beyond_the_cut_does_not_count(self):
        Path("in.mkv").write_bytes(ffmpeg(f"{numbered(4)} {H264} -f matroska -")[:-100])
        self.assertEqual(self.cut("in.mkv", "0", "1")["frames"], 25)

    def test_an_endless_pipe_is_left_at_the_end_of_the_cut(self):
        endless = [
            "ffmpeg",
            "-v",
            "quiet",
            "-nostdin",
            *f"{numbered(1e6)} {beep(8000, 1e6)} {H264} -f mpegts -".split(),
        ]
        with subprocess.Popen(endless, stdout=subprocess.PIPE) as source:
            self.assertEqual(self.transcode("-", "out.mp4", "--end", "1", stdin=source.stdout)["frames"], 25)
            source.kill()
