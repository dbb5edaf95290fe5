from support import H264, ProgramTest, beep, beep_time, command, ffmpeg, frame_times, picture, shown, streams


class Copy(ProgramTest):
    def assert_copied(self, source, output):
        report = self.transcode(source, output)
        self.assertEqual((report["encoder"], report["decoder"], report["frames"]), ("copy", "none", 50))
        self.assertEqual(shown(output), shown(source))

    def test_pictures_times_and_sync_survive_every_change_of_container(self):
        for source in ("in.mp4", "in.mkv", "in.ts"):
            ffmpeg(f"{picture(2)} {beep()} {H264} -b-pyramid normal -g 20 -c:a ac3 {source}")
            for output in ("out.mp4", "out.mkv", "out.ts"):
                with self.subTest(source=source, output=output):
                    self.assert_copied(source, output)
                    times = frame_times(output)
                    self.assert_times([time - times[0] for time in times], [n / 25 for n in range(50)])
                    self.assertAlmostEqual(beep_time(output) - times[0], 1.2, delta=0.015)
            self.assert_copied(source, "out.h264")

    def test_times_are_made_where_the_container_has_none(self):
        for source, options in (
            ("in.avi", "-c:v mpeg4 -bf 2"),
            ("in.mpg", "-c:v mpeg2video -bf 2"),
            ("in.264", f"{H264} -bf 0"),
        ):
            with self.subTest(source):
                ffmpeg(f"{picture(2)} {options} {source}")
                self.assert_copied(source, "out.mkv")
                times = frame_times("out.mkv")
                self.assert_times([time - times[0] for time in times], [n / 25 for n in range(50)])

    def test_hdr_stays_hdr_while_the_sound_is_converted(self):
        hdr = "-c:v libx265 -x265-params log-level=error -vf format=yuv420p10,setparams=color_trc=smpte2084 -tag:v hvc1"
        ffmpeg(f"{picture(2)} {beep()} {hdr} -c:a pcm_s16le in.mov")
        self.assert_copied("in.mov", "out.mp4")
        (video,) = streams("out.mp4")
        self.assertEqual((video["codec_tag_string"], video["color_transfer"]), ("hvc1", "smpte2084"))
        self.assertEqual(streams("out.mp4", "a")[0]["codec_name"], "aac")

    def test_what_cannot_be_copied_rightly_is_refused(self):
        ffmpeg(f"{picture()} -c:v qtrle in.mov")
        self.assert_refused(command("in.mov", "out.mp4"), 1, "in.mov", "qtrle")
        ffmpeg(f"{picture()} {H264} in.264")
        self.assert_refused(command("in.264", "out.mp4"), 1, "in.264", "B-frames")
