import json
import struct
import subprocess
from pathlib import Path

from support import H264, ProgramTest, cues, ffmpeg, picture, probe, streams, write_chapters, write_srt


class Tracks(ProgramTest):
    def setUp(self):
        super().setUp()
        ffmpeg(f"{picture(2)} {H264} clip.mp4")

    def mux(self, *words):
        subprocess.run(["mkvmerge", "-q", "-o", "in.mkv", "clip.mp4", *words], check=True)

    def test_subtitles_keep_their_flags_and_fonts(self):
        write_srt("a.srt", (0.2, 0.6, "One"))
        ffmpeg("-i a.srt a.ass")
        Path("face.ttf").write_bytes(b"not much of a font")
        font = ("--attachment-mime-type", "font/ttf", "--attach-file", "face.ttf")
        flags = ("--forced-display-flag", "0", "--default-track-flag", "0:0", "--language", "0:ger")
        self.mux("--track-name", "0:Signs", "a.ass", *flags, "a.srt", *font)
        self.assertEqual(self.transcode("in.mkv", "out.mkv")["warnings"], [])
        styled, forced = streams("out.mkv", "s")
        self.assertEqual((styled["codec_name"], styled["tags"]["title"]), ("ass", "Signs"))
        self.assertEqual(
            [(s["disposition"]["default"], s["disposition"]["forced"]) for s in (styled, forced)], [(1, 0), (0, 1)]
        )
        ffmpeg("-dump_attachment:t back.ttf -i out.mkv -f null -")
        self.assertEqual(Path("back.ttf").read_bytes(), b"not much of a font")

        warnings = " ".join(self.transcode("in.mkv", "out.mp4")["warnings"])
        self.assertRegex(warnings, "styling.*attachment")
        forced = streams("out.mp4", "s")[1]
        self.assertEqual((forced["disposition"]["forced"], forced["tags"]["language"]), (1, "ger"))

    def test_cues_that_overlap_are_all_shown_in_mp4(self):
        write_srt("a.srt", (0.2, 1.0, "One"), (0.2, 0.4, "Two"), (0.8, 1.5, "Three"))
        self.mux("a.srt")
        want = [(0.2, 0.4, "One\nTwo"), (0.4, 0.8, "One"), (0.8, 1.0, "One\nThree"), (1.0, 1.5, "Three")]
        self.transcode("in.mkv")
        self.assertEqual(cues("out.mp4"), want)

    def test_shapes_do_not_turn_into_text(self):
        write_srt("a.srt", (0.2, 0.6, "shape"), (1.0, 1.4, "Words"))
        Path("a.ass").write_bytes(ffmpeg("-i a.srt -f ass -").replace(b"shape", rb"{\p1}m 0 0 l 9 0 9 9"))
        self.mux("a.ass")
        self.transcode("in.mkv")
        self.assertEqual(cues("out.mp4"), [(1.0, 1.4, "Words")])

    def test_bitmap_subtitles_stay_in_mkv_and_are_named_elsewhere(self):
        def segment(kind, body):
            return b"PG" + struct.pack(">IIBH", 45000, 0, kind, len(body)) + body

        Path("a.sup").write_bytes(
            segment(0x16, struct.pack(">HHBHBBBB", 96, 64, 16, 0, 128, 0, 0, 0)) + segment(0x80, b"")
        )
        self.mux("a.sup")
        self.transcode("in.mkv", "out.mkv")
        self.assertEqual(streams("out.mkv", "s")[0]["codec_name"], "hdmv_pgs_subtitle")
        self.assertEqual(
            [p["pts_time"] for p in probe("out.mkv", "-select_streams s -show_packets")["packets"]], ["0.500000"]
        )
        self.assertRegex(self.transcode("in.mkv")["warnings"][0], "pgs.* left out")

    def test_chapters_go_from_mp4_to_mkv_and_are_named_where_they_cannot(self):
        write_chapters("chapters.txt", (0, 0.5, "Start"), (0.5, 2, "Café"))
        ffmpeg("-i clip.mp4 -i chapters.txt -map_chapters 1 -c copy in.mp4")
        self.assertEqual(self.transcode("in.mp4", "out.mkv")["warnings"], [])
        found = [(float(c["start_time"]), c["tags"]["title"]) for c in probe("out.mkv", "-show_chapters")["chapters"]]
        self.assertEqual(found, [(0, "Start"), (0.5, "Café")])
        self.assertIn("chapters", self.transcode("in.mp4", "out.ts")["warnings"][0])

    def test_the_title_and_the_date_stay_and_the_location_only_on_request(self):
        common = "-i clip.mp4 -c copy -metadata title=Trip -metadata creation_time=2020-05-06T07:08:09Z -metadata"
        ffmpeg(f"{common} location=+48.8577+002.2950/ android.mp4")
        ffmpeg(
            f"{common} com.apple.quicktime.location.ISO6709=+48.8577+002.2950/ -movflags use_metadata_tags apple.mov"
        )
        for source in ("android.mp4", "apple.mov"):
            for output in ("out.mp4", "out.mkv"):
                for options in (("--crf", "30"), ("--keep-location",)):
                    self.transcode(source, output, *options)
                    tags = json.dumps(probe(output, "-show_format -show_streams"))
                    self.assertIn('"title": "Trip"', tags)
                    self.assertIn("2020-05-06T07:08:09", tags)
                    self.assertEqual("+48.857" in tags, "--keep-location" in options, (source, output))

    def test_a_second_video_is_named(self):
        self.mux("clip.mp4")
        self.assertEqual(self.transcode("in.mkv")["warnings"], ["stream 1 (video, h264) is left out"])
