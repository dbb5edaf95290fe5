"""The filters within whole jobs: sizes, tags, times, previews and refusals."""

import subprocess
from pathlib import Path

from support import (
    H264,
    WARP264,
    ProgramTest,
    beep,
    beep_time,
    command,
    ffmpeg,
    frame_numbers,
    frame_times,
    mean_error,
    numbered,
    picture,
    set_display_matrix,
    shown,
    streams,
)


def size_of(name):
    video = streams(name)[0]
    return video["width"], video["height"]


class Shapes(ProgramTest):
    def test_scaling_keeps_the_shape_on_screen(self):
        ffmpeg(f"{picture(0.04, '72x48')} -vf setsar=32/27 {H264} in.mp4")
        for options, size in {
            "--scale 36p": (64, 36),
            "--scale 100x100": (100, 56),
            "--scale 86x48": (86, 48),
            "--scale x18": (32, 18),
            "--scale 36p --rotate 90": (36, 64),
            "--scale 64x64 --pad 64x64": (64, 64),
        }.items():
            with self.subTest(options):
                self.transcode("in.mp4", "out.mp4", *options.split())
                self.assertEqual((size_of("out.mp4"), streams("out.mp4")[0]["sample_aspect_ratio"]), (size, "1:1"))
        self.transcode("in.mp4", "out.mp4", "--pad", "4:3")
        self.assertEqual(streams("out.mp4")[0]["display_aspect_ratio"], "4:3")

    def test_coordinates_are_those_of_the_picture_as_it_is_shown(self):
        ffmpeg(f"{picture(0.08)} {H264} in.mp4")
        set_display_matrix("in.mp4", 0, -1, 1, 0)
        self.transcode("in.mp4", "out.mp4", "--crop", "8,40,48,56", "--crf", "8")
        self.assertLess(mean_error(shown("out.mp4"), shown("in.mp4", "crop=48:56:8:40")), 2)
        self.transcode("in.mp4", "out.mp4", "--denoise")
        self.assertEqual(size_of("out.mp4"), (96, 64), "the turn stays a tag")

    def test_an_untagged_matrix_is_named_once_players_would_guess_another(self):
        ffmpeg(f"{picture(0.04, '1280x32')} {H264} in.mp4")
        self.transcode("in.mp4", "out.mp4", "--scale", "320x")
        self.assertEqual(streams("out.mp4")[0]["color_space"], "bt709")

    def test_one_eye_of_a_stereo_pair_is_not_called_stereo(self):
        ffmpeg(f"{picture(0.04)} {H264} -metadata:s:v stereo_mode=left_right in.mkv")
        for options, is_stereo in (("--scale 32p", True), ("--crop 0,0,48,64", False)):
            self.transcode("in.mkv", "out.mkv", *options.split())
            self.assertEqual("stereo_mode" in streams("out.mkv")[0]["tags"], is_stereo)

    def test_bars_are_black_in_full_range(self):
        ffmpeg(f"{picture(0.04)} -pix_fmt yuvj420p -c:v mjpeg in.avi")
        self.transcode("in.avi", "out.mp4", "--pad", "96x128", "--crf", "8")
        self.assertLess(max(shown("out.mp4", "crop=96:16:0:0")), 3)

    def test_only_what_is_always_black_is_cropped(self):
        late_caption = "drawbox=30:84:60:4:white:t=fill:enable=between(t\\,1.5\\,1.7)"
        for keyint in (2, 250):  # Many key frames are enough; else every frame is looked at.
            for more, size in (("null", (96, 64)), (late_caption, (96, 76))):
                with self.subTest(keyint=keyint, size=size):
                    ffmpeg(f"-y {picture(2)} -vf fade=in:0:9,pad=120:96:14:12,{more} {H264} -g {keyint} in.mkv")
                    self.transcode("in.mkv", "out.mp4", "--crop", "auto", "--crf", "8")
                    self.assertEqual(size_of("out.mp4"), size)
        self.assertLess(mean_error(shown("out.mp4")[-999:], shown("in.mkv", "crop=96:76:14:12")[-999:]), 2)
        self.transcode("in.mkv", "out.mp4", "--crop", "auto", "--end", "1")
        self.assertEqual(size_of("out.mp4"), (96, 64))
        ffmpeg(f"-f lavfi -i color=black:48x32:d=0.1 {H264} black.mp4")
        self.transcode("black.mp4", "out.mp4", "--crop", "auto")
        self.assertEqual(size_of("out.mp4"), (48, 32))

    def test_all_filters_run_together_on_odd_and_tiny_pictures(self):
        every = "--deinterlace --deblock --dering --denoise --fps 40 --interpolate --deband --gamma 2 --cylinder 60"
        for size in ("2x2", "37x19"):
            ffmpeg(f"-y -f lavfi -i testsrc={size}:d=0.2 -c:v ffv1 in.mkv")
            report = self.transcode(
                "in.mkv", "out.mkv", *every.split(), "--scale", "10p", "--sharpen", "--pad", "20x20"
            )
            self.assertEqual((report["frames"], size_of("out.mkv")), (8, (20, 20)))


class FrameRates(ProgramTest):
    def test_frames_are_dropped_and_repeated_evenly_despite_rounded_times(self):
        for source, rate, numbers in (
            ("60", "30", range(0, 60, 2)),
            ("60000/1001", "29.97", range(0, 60, 2)),
            ("30", "60", [n // 2 for n in range(60)]),
            ("24", "60", [2 * n // 5 for n in range(60)]),
            ("25", "0.5", [0]),
        ):
            with self.subTest(source=source, rate=rate):
                ffmpeg(f"-y {numbered(1, source)} {H264} in.mkv")
                self.transcode("in.mkv", "out.mp4", "--fps", rate, "--crf", "8")
                self.assertEqual(frame_numbers("out.mp4"), list(numbers))
                self.assert_times(frame_times("out.mp4"), [n / float(rate) for n in range(len(numbers))], 1e-5)

    def test_a_pause_is_filled_with_the_frame_on_show(self):
        ffmpeg(f"{numbered(0.4, 10)} -vf setpts=PTS+gte(N\\,2)*0.5/TB -fps_mode passthrough {H264} in.mkv")
        self.transcode("in.mkv", "out.ts", "--fps", "10", "--crf", "8")
        self.assertEqual(frame_numbers("out.ts"), [0, 1, 1, 1, 1, 1, 1, 2, 3])

    def test_a_cut_keeps_its_length_and_its_sound_in_step(self):
        ffmpeg(f"{numbered(2)} {beep()} {H264} in.mp4")
        self.transcode("in.mp4", "out.mp4", "--fps", "50", "--start", "1", "--end", "1.6", "--crf", "8")
        self.assertEqual(frame_numbers("out.mp4"), [25 + n // 2 for n in range(30)])
        self.assertAlmostEqual(beep_time("out.mp4") - frame_times("out.mp4")[0], 0.2, delta=0.005)

    def test_a_bitrate_and_a_size_count_the_new_frames(self):
        ffmpeg(f"{picture(4)} -vf noise=alls=20:allf=t {H264} in.mp4")
        for rate in ("10", "40"):
            self.transcode("in.mp4", "out.h264", "--fps", rate, "--bitrate", "100k", "--preset", "fast")
            self.assertAlmostEqual(Path("out.h264").stat().st_size, 50_000, delta=2500)
        self.transcode("in.mp4", "out.mp4", "--fps", "40", "--size", "60k", "--preset", "fast")
        self.assertTrue(57_000 <= Path("out.mp4").stat().st_size <= 60_000)


class Previews(ProgramTest):
    def test_it_is_the_frame_on_show_with_its_filters_and_colours(self):
        ffmpeg(f"{numbered(1)} -colorspace bt709 {H264} in.mp4")
        for time, number in (("0", 0), ("0.4", 10), ("0.439", 10), ("0.99", 24)):
            report = self.transcode("in.mp4", "out.png", "--preview", time, "--crop", "0,0,20,10", "--crf", "30")
            self.assertEqual((report["frames"], report["encoder"]), (1, "png"))
            self.assertEqual(streams("out.png")[0]["codec_name"], "png")
            want = shown("in.mp4", f"select=eq(n\\,{number}),crop=20:10,scale=flags=accurate_rnd+full_chroma_int")
            self.assertLess(mean_error(shown("out.png"), want), 1, time)
        piped = subprocess.run(command("in.mp4", "-", "--preview", "0.99", "--crop", "0,0,20,10"), capture_output=True)
        self.assertEqual(piped.stdout, Path("out.png").read_bytes())
        self.transcode("in.mp4", "text.png", "--preview", "0", "--size", "1M", "--text", "Hi", "--text-size", "20")
        self.assertGreater(max(shown("text.png")) - max(shown("in.mp4", "trim=end_frame=1")), 50)
        for time in ("1.1", "9"):
            self.assert_refused(command("in.mp4", "late.png", "--preview", time), 1, "1.000 s, before --preview")
        self.assert_refused(command("in.mp4", "out.png", "--preview", "0"), 1, "exists")


class Refusals(ProgramTest):
    def setUp(self):
        super().setUp()
        ffmpeg(f"{picture(0.08)} {H264} in.mp4")

    def refuse(self, words, status, *parts):
        with self.subTest(words):
            self.assert_refused([WARP264, "in.mp4", "out.mp4", *words.split()], status, *parts)

    def test_wrong_values(self):
        for words, hint in {
            "--scale 720": "720p",
            "--scale 721p": "even",
            "--scale x": "1280x720",
            "--crop 1,0,20,20": "even",
            "--crop 0,0,20": "X,Y,W,H",
            "--pad 0:1": "16:9",
            "--rotate 361": "-360 to 360",
            "--flip x": "horizontal",
            "--gamma 0": "0.1 to 10",
            "--contrast nan": "0 to 4",
            "--denoise-strength 5": "0.1 to 4",
            "--perspective 0,0,9,0,9,9,0,9": "bottom left and bottom right",
            "--perspective 1,2,3,2,4,6,0,0,1": "inverse",
            "--cylinder 180": "179",
            "--fps 0": "0.01 to 300",
            "--fps 30/0": "24000/1001",
            "--interpolate": "needs fps",
            "--delogo 1,2,3": "X,Y,W,H",
            "--delogo 1,2": "delogo-logo",
            "--delogo-logo a.png": "X,Y",
            "--preview 1": ".png",
            "--encoder copy --sharpen": "no filter",
            "--encoder copy --crop auto": "no filter",
            "--encoder copy --lut a.cube": "no filter",
        }.items():
            self.refuse(words, 2, hint)

    def test_what_does_not_suit_the_video(self):
        ffmpeg("-f lavfi -i color=black:96x64 -frames:v 1 black.png -frames:v 1 -s 20x20 small.png")
        for words, hint in {
            "--crop 10,0,96,64": "96x64",
            "--pad 64x64": "add --scale 64x64",
            "--scale 16000p": "8192x4320",
            "--pad 1e9:1": "8192x4320",
            "--delogo 90,0,10,10": "96x64",
            "--delogo 0,0,96,64": "nothing to fill from",
            "--delogo black.png": "marks nothing",
            "--delogo small.png": "20x20",
            "--delogo 0,0,8,8 --delogo-logo small.png": "20x20",
            "--delogo absent.png": "absent.png: cannot open",
        }.items():
            self.refuse(words, 1, hint)
        self.assert_refused(
            command("-", "out.mp4", "--crop", "auto"), 1, "pipe", input=self.as_pipe(), encoding="latin1"
        )

    @staticmethod
    def as_pipe():
        return ffmpeg("-i in.mp4 -c copy -f matroska -").decode("latin1")

    def test_the_filters_count_in_the_memory(self):
        ffmpeg(f"-y -f lavfi -i color=size=4096x2160:d=0.04 {H264} in.mp4")
        self.refuse("--gpu-memory 256M --deblock --denoise", 1, "decoding and filtering it take")

    def test_a_bad_file_is_named_with_its_line(self):
        for option, text, hint in (
            ("--lut", "", "line 1: it ends without LUT_3D_SIZE"),
            ("--lut", "LUT_3D_SIZE 2\n\n0 0 0\n", "line 3: it ends after 1 of its 8"),
            ("--lut", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n1 1 1", "line 4: its size has room for only 2"),
            ("--lut", "LUT_1D_SIZE 2\n0 0 0\n0,5 1 1", "line 3: '0,5' is not a number"),
            ("--lut", "LUT_1D_SIZE 2\n0 0 nan\n1 1 1", "line 2"),
            ("--lut", "LUT_1D_SIZE 2\n0 0\n1 1 1", "line 2: it must have 3 numbers"),
            ("--lut", "L\0U\0T\0", "line 1: it holds a zero byte; if it is UTF-16, save it as UTF-8"),
            ("--lut", "LUT_3D_SIZE 100000", "line 1: a size must be a whole number from 2 to 129"),
            ("--mesh", "2 2\n0 0\n1 0\n0 1\n", "it ends after 3 of its 4"),
            ("--mesh", "2 2\n0 0\n96 0\n", "line 3: places go from 0 to 1"),
            ("--mesh", "2;2\n0,1;0\n", "line 2: it must have 2 numbers, with a point"),
        ):
            Path("bad").write_text(text)
            self.refuse(f"{option} bad", 1, "bad: ", hint)
