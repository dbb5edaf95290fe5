from pathlib import Path

from support import ENCODER, H264, ProgramTest, ffmpeg, mean_error, picture, set_display_matrix, shown, streams

ORANGE = (200, 110, 40)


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
            convert = f"scale=out_color_matrix={'bt709' if matrix == 'bt709' else 'bt601'}:out_range={levels}"
            return f"-vf {convert},format={layout},setparams=colorspace={matrix} -color_range {levels}"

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

    def test_a_change_of_shape_gets_black_bars(self):
        first = ffmpeg(f"{picture(0.04)} {H264} -f h264 -")
        changes = {("48x64", "1"): "scale=48:64,pad=96:64:24", ("96x64", "2"): "scale=96:32,pad=96:64:0:16"}
        for (size, pixel_aspect), expected in changes.items():
            ffmpeg(f"-y {picture(0.04, size)} -vf setsar={pixel_aspect} {H264} second.264")
            Path("in.264").write_bytes(first + Path("second.264").read_bytes())
            self.transcode("in.264")
            self.assertLess(
                mean_error(shown("second.264", f"{expected},format=yuv420p"), shown("out.mp4")[96 * 64 * 3 :]), 3
            )

    def test_a_change_of_levels_or_to_hdr_keeps_the_look(self):
        def part(signal, filters, tags):
            source = f"-f lavfi -i color=0x{signal}:64x64:d=0.04,format=rgb24"
            return ffmpeg(f"{source} -vf scale={filters},format=yuv420p,setparams={tags} {H264} -f h264 -")

        orange = bytes(ORANGE).hex()
        parts = [
            part(orange, "out_color_matrix=bt709", "colorspace=bt709:color_trc=bt709"),
            part(orange, "out_color_matrix=bt601:out_range=pc", "colorspace=smpte170m:color_trc=bt709"),
            part("616161", "out_color_matrix=bt2020", "colorspace=bt2020nc:color_trc=smpte2084"),  # 26 cd/m2
        ]
        Path("in.264").write_bytes(b"".join(parts))
        self.transcode("in.264")
        frames = shown("out.mp4")
        for n, colour in enumerate((ORANGE, ORANGE, (108, 108, 108))):
            self.assertLess(mean_error(frames[n * 64 * 64 * 3 :][:3], colour), 3, n)

    def test_interlace_is_removed_in_either_order_and_any_layout(self):
        moving = "-f lavfi -i color=navy:96x64:r=50:d=0.4[a];color=orange:16x64:r=50[b];[a][b]overlay=x=4*n:shortest=1"
        ffmpeg(f"{moving} -vf select=not(mod(n\\,2)) -fps_mode passthrough -c:v ffv1 truth.mkv")
        for order, layout in (("top", "yuv420p"), ("bottom", "yuv420p"), ("top", "yuv422p10")):
            with self.subTest(order=order, layout=layout):
                weave = f"-vf format={layout},tinterlace=interleave_{order} -flags +ildct"
                ffmpeg(f"-y {moving} {weave} {H264} in.mkv")
                self.transcode("in.mkv")
                self.assertEqual(streams("out.mp4")[0]["field_order"], "progressive")
                self.assertLess(mean_error(shown("truth.mkv"), shown("out.mp4")), 2)

    def test_hdr_looks_the_same_from_every_layout(self):
        tags = "setparams=color_trc=arib-std-b67:color_primaries=bt2020:colorspace=bt2020nc"
        looks = []
        for layout in ("yuv420p10", "yuv420p", "yuv422p10", "yuv444p12"):
            ffmpeg(f"-y -f lavfi -i color=0xa08060:64x64:d=0.04 -vf format={layout},{tags} -c:v ffv1 in.mkv")
            self.transcode("in.mkv")
            self.assertEqual(streams("out.mp4")[0]["color_transfer"], "bt709")
            looks.append(shown("out.mp4"))
        self.assertLess(max(mean_error(looks[0], look) for look in looks), 2)
        self.assertGreater(mean_error(looks[0], shown("in.mkv")), 8)
