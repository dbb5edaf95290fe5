import struct
from pathlib import Path

from support import ENCODER, H264, ProgramTest, ffmpeg, mean_error, picture, shown, streams

ORANGE = (200, 110, 40)


def set_display_matrix(name, a, b, c, d):
    data = bytearray(Path(name).read_bytes())
    start = data.rindex(b"tkhd") + 44
    data[start : start + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    Path(name).write_bytes(data)


class Picture(ProgramTest):
    def test_both_containers_hold_the_same_pictures_as_the_input(self):
        ffmpeg(f"{picture()} {H264} in.mkv")
        for output in ("out.mp4", "out.mkv"):
            report = self.transcode("in.mkv", output)
            self.assertEqual((report["encoder"], report["frames"]), (ENCODER, 25))
            self.assertEqual(report["bytes"], Path(output).stat().st_size)
            self.assertEqual((report["warnings"], report["damaged"]), ([], False))
            (video,) = streams(output)
            self.assertEqual((video["codec_name"], video["profile"], video["pix_fmt"]), ("h264", "High", "yuv420p"))
            self.assertLess(mean_error(shown("in.mkv"), shown(output)), 4)
        data = Path("out.mp4").read_bytes()
        self.assertLess(data.index(b"moov"), data.index(b"mdat"))
        self.assertTrue(Path("out.mkv").read_bytes().startswith(b"\x1a\x45\xdf\xa3"))

    def test_a_higher_crf_or_a_lower_bitrate_gives_a_smaller_file(self):
        ffmpeg(f"{picture(2, '160x96')} {H264} in.mp4")
        for option, better, worse in (("--crf", "15", "35"), ("--bitrate", "400k", "50k")):
            large, small = (self.transcode("in.mp4", "out.mp4", option, value)["bytes"] for value in (better, worse))
            self.assertGreater(large, 2 * small)

    def test_equal_jobs_give_equal_files(self):
        ffmpeg(f"{picture()} {H264} in.mp4")
        for name in ("a.mkv", "b.mkv"):
            self.transcode("in.mp4", name)
        self.assertEqual(Path("a.mkv").read_bytes(), Path("b.mkv").read_bytes())

    def test_an_odd_size_loses_one_row_and_column(self):
        ffmpeg(f"{picture(0.2)} -vf format=yuv444p,crop=95:63:0:0,format=yuv420p -c:v ffv1 in.mkv")
        self.transcode("in.mkv")
        self.assertLess(mean_error(shown("in.mkv", "crop=94:62:0:0"), shown("out.mp4")), 4)

    def test_a_margin_on_the_left_is_cropped(self):
        ffmpeg(f"{picture(0.2)} {H264} whole.264")
        ffmpeg("-i whole.264 -c copy -bsf:v h264_metadata=crop_left=6:crop_top=2 in.264")
        self.transcode("in.264")
        self.assertLess(mean_error(shown("whole.264", "crop=90:62:6:2"), shown("out.mp4")), 4)

    def test_colours_survive_every_kind_of_pixel(self):
        def yuv(layout, matrix, levels):
            convert = f"scale=out_color_matrix={matrix}:out_range={levels},format={layout}"
            return f"-vf {convert} -colorspace {matrix} -color_range {levels}"

        kinds = {
            "full.mp4": (f"{yuv('yuvj420p', 'bt709', 'pc')} {H264}", "bt709", "pc"),
            "601.mp4": (f"{yuv('yuv420p', 'smpte170m', 'tv')} {H264}", "smpte170m", "tv"),
            "deep.mkv": (f"{yuv('yuv422p10le', 'bt709', 'tv')} -c:v ffv1", "bt709", "tv"),
            "444.mkv": (f"{yuv('yuv444p', 'bt709', 'pc')} -c:v ffv1", "bt709", "pc"),
            "jpeg.avi": (f"{yuv('yuvj422p', 'bt470bg', 'pc')} -c:v mjpeg -q:v 2", "bt470bg", "pc"),
            "rgb.mov": ("-c:v png", "bt709", "tv"),
        }
        for name, (options, matrix, levels) in kinds.items():
            with self.subTest(name):
                ffmpeg(f"-f lavfi -i color=0x{bytes(ORANGE).hex()}:64x64:d=0.1,format=rgb24 {options} {name}")
                self.transcode(name)
                (video,) = streams("out.mp4")
                self.assertEqual((video["color_space"], video["color_range"]), (matrix, levels))
                self.assertLess(mean_error(shown("out.mp4")[:3], ORANGE), 3)

    def test_grey_keeps_its_level(self):
        ffmpeg("-f lavfi -i color=0x202020:64x64:d=0.1,format=rgb24,format=gray -c:v png in.mov")
        self.transcode("in.mov")
        self.assertLess(mean_error(shown("out.mp4")[:3], (32, 32, 32)), 2)

    def test_pixel_aspect_is_kept(self):
        ffmpeg(f"{picture(0.2)} -vf setsar=4/3 {H264} in.mp4")
        for output in ("out.mp4", "out.mkv"):
            self.transcode("in.mp4", output)
            self.assertEqual(streams(output)[0]["sample_aspect_ratio"], "4:3")

    def test_turned_and_mirrored_video_looks_the_same(self):
        ffmpeg(f"{picture(0.12)} {H264} in.mp4")
        for matrix in ((0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (0, 1, 1, 0)):
            set_display_matrix("in.mp4", *matrix)
            for output in ("out.mp4", "out.mkv"):
                with self.subTest(matrix=matrix, output=output):
                    self.transcode("in.mp4", output)
                    self.assertLess(mean_error(shown("in.mp4"), shown(output)), 4)

    def test_a_change_of_size_keeps_the_first_size_and_every_frame(self):
        Path("in.264").write_bytes(
            b"".join(ffmpeg(f"{picture(0.4, s)} {H264} -f h264 -") for s in ("96x64", "192x128"))
        )
        report = self.transcode("in.264")
        self.assertEqual((report["width"], report["height"], report["frames"]), (96, 64, 20))
        self.assertLess(mean_error(shown("in.264", "scale=96:64"), shown("out.mp4")), 8)

    def test_what_the_output_lacks_is_named(self):
        Path("text.srt").write_text("1\n00:00:00,000 --> 00:00:00,200\nHello\n")
        ffmpeg(f"{picture(0.2)} -i text.srt {H264} -flags +ildct -color_trc smpte2084 in.mkv")
        warnings = " ".join(self.transcode("in.mkv")["warnings"])
        for word in ("subtitle", "interlaced", "HDR"):
            self.assertIn(word, warnings)
