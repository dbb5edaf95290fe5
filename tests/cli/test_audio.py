from support import H264, ProgramTest, beep, beep_time, ffmpeg, frame_times, packet_hashes, picture, streams


class Audio(ProgramTest):
    def assert_in_sync(self, source, output):
        self.assertAlmostEqual(beep_time(output) - frame_times(output)[0], 1.2, delta=0.015, msg=(source, output))

    def test_common_codecs_are_copied_in_sync(self):
        cases = [("aac", "out.mp4"), ("aac", "out.mkv"), ("ac3", "out.mp4"), ("alac", "out.mkv")]
        for codec, output in cases:
            with self.subTest(codec=codec, output=output):
                ffmpeg(f"-y {picture(2)} {beep()} {H264} -c:a {codec} in.mp4")
                self.transcode("in.mp4", output)
                self.assertEqual(packet_hashes(output), packet_hashes("in.mp4"))
                self.assert_in_sync("in.mp4", output)

    def test_other_codecs_become_aac_in_sync(self):
        for codec, rate in (("pcm_s16le", 48000), ("flac", 96000), ("pcm_alaw", 8000)):
            with self.subTest(codec):
                ffmpeg(f"-y {picture(2)} {beep(rate)} {H264} -c:a {codec} in.mkv")
                self.transcode("in.mkv")
                self.assertEqual(streams("out.mp4", "a")[0]["codec_name"], "aac")
                self.assert_in_sync("in.mkv", "out.mp4")

    def test_a_late_start_and_a_gap_keep_the_sync(self):
        holes = "-af asetnsamples=480,aselect=gte(t\\,0.3)*not(between(t\\,0.6\\,0.9))"
        ffmpeg(f"{picture(2)} {beep()} {H264} {holes} -c:a pcm_s16le in.mkv")
        self.transcode("in.mkv")
        self.assert_in_sync("in.mkv", "out.mp4")

    def test_broadcast_aac_goes_into_both_containers(self):
        ffmpeg(f"{picture(2)} {beep()} {H264} -c:a aac in.ts")
        for output in ("out.mp4", "out.mkv"):
            self.transcode("in.ts", output)
            self.assert_in_sync("in.ts", output)

    def test_every_track_keeps_its_language_and_channels(self):
        tracks = "-map 0 -map 1 -map 1 -c:a:0 aac -c:a:1 flac -ac:a:1 6"
        languages = "-metadata:s:a:0 language=jpn -metadata:s:a:1 language=eng"
        ffmpeg(f"{picture(2)} {beep()} {H264} {tracks} {languages} in.mkv")
        self.transcode("in.mkv")
        found = [(track["tags"]["language"], track["channel_layout"]) for track in streams("out.mp4", "a")]
        self.assertEqual(found, [("jpn", "mono"), ("eng", "5.1")])
