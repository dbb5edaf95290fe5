from pathlib import Path

from support import H264, ProgramTest, ffmpeg, frame_times, picture, probe, streams


class Timing(ProgramTest):
    def test_uneven_frames_keep_their_times(self):
        uneven = "-vf settb=1/1000,setpts=N*33+mod(N\\,3)*9+gte(N\\,11)*400 -fps_mode passthrough -enc_time_base 1/1000"
        ffmpeg(f"{picture()} {uneven} {H264} in.mkv")
        for output in ("out.mp4", "out.mkv"):
            self.transcode("in.mkv", output)
            self.assert_times(frame_times(output), frame_times("in.mkv"))

    def test_a_pause_among_the_last_frames_counts_in_the_length(self):
        for frames, pause_before in ((10, 9), (10, 8), (12, 11), (13, 11)):
            with self.subTest(frames=frames, pause_before=pause_before):
                pause = f"-vf setpts=PTS+gte(N\\,{pause_before})*5/TB -fps_mode passthrough"
                ffmpeg(f"-y -f lavfi -i color=gray:64x64:d={frames / 25} {pause} -c:v ffv1 in.mkv")
                self.transcode("in.mkv")
                self.assert_times(frame_times("out.mp4"), frame_times("in.mkv"))
                lengths = probe("out.mp4", "-show_entries stream=duration:format=duration")
                for part in (lengths["streams"][0], lengths["format"]):
                    self.assertAlmostEqual(float(part["duration"]), 5 + frames / 25, places=2)

    def test_a_bare_bitstream_gets_the_rate_in_its_headers(self):
        ffmpeg(f"{picture(rate='30000/1001')} {H264} in.264")
        self.transcode("in.264")
        self.assert_times(frame_times("out.mp4"), [n * 1001 / 30000 for n in range(30)])
        self.assertEqual(streams("out.mp4")[0]["avg_frame_rate"], "30000/1001")

    def test_a_late_clock_starts_at_zero(self):
        ffmpeg(f"{picture()} {H264} -output_ts_offset 36000 in.ts")
        self.transcode("in.ts")
        self.assert_times(frame_times("out.mp4"), [n / 25 for n in range(25)])

    def test_joined_broadcasts_play_one_after_the_other(self):
        Path("in.ts").write_bytes(2 * ffmpeg(f"{picture()} {H264} -f mpegts -"))
        self.transcode("in.ts")
        self.assert_times(frame_times("out.mp4"), [n / 25 for n in range(50)])

    def test_one_corrupt_time_does_not_move_the_other_frames(self):
        ffmpeg(f"{picture()} {H264} -bsf:v setts=pts=PTS+eq(N\\,10)*900000000:dts=DTS in.ts")
        self.transcode("in.ts")
        self.assert_times(frame_times("out.mp4")[15:], [n / 25 for n in range(15, 25)])

    def test_a_single_frame_keeps_its_length(self):
        ffmpeg(f"{picture(0.2, rate=5)} {H264} in.mp4")
        self.assertEqual(self.transcode("in.mp4")["frames"], 1)
        self.assertAlmostEqual(float(streams("out.mp4")[0]["duration"]), 0.2)

    def test_the_sound_of_a_slide_show_lies_beside_its_pictures(self):
        ffmpeg(f"{picture(900, '32x32', '1/3')} -f lavfi -i sine=d=900:r=8000 {H264} -c:a aac in.mp4")
        self.transcode("in.mp4")
        packets = probe("out.mp4", "-show_entries packet=pos,dts_time")["packets"]
        times = [float(packet["dts_time"]) for packet in sorted(packets, key=lambda packet: int(packet["pos"]))]
        self.assertEqual(times, sorted(times))

    def test_more_frames_than_any_queue_holds(self):
        ffmpeg(f"{picture(60, '32x32')} -f lavfi -i sine=d=60 {H264} -c:a ac3 in.mkv")
        self.transcode("in.mkv")
        self.assertEqual(len(frame_times("out.mp4")), 1500)
