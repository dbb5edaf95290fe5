import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import baseline
import bjontegaard
import wide
from bjontegaard import bd_rate
from harness import BenchError

CURVE = [(100, 30.0), (210, 33.5), (480, 36.0), (1300, 39.5)]


class Bjontegaard(unittest.TestCase):
    def test_a_constant_saving_is_found(self):
        self.assertAlmostEqual(bd_rate(CURVE, [(bits * 0.8, quality) for bits, quality in CURVE]), -20)

    def test_points_need_not_share_their_qualities(self):
        def doubling_every_3_db(start):
            return [(2 ** (quality / 3), quality) for quality in range(start, start + 12, 3)]

        better = [(bits, quality + 3) for bits, quality in doubling_every_3_db(28)]
        self.assertAlmostEqual(bd_rate(doubling_every_3_db(30), better), -50)

    def test_curves_that_cannot_be_compared_are_refused(self):
        for other in ([(bits, quality + 20) for bits, quality in CURVE], [*CURVE[:3], (1300, 35.0)]):
            with self.assertRaises(ValueError):
                bd_rate(CURVE, other)


class Scripts(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=size=128x96:duration=0.4"]
        subprocess.run([*source, self.folder / "a clip.mp4"], check=True)

    def run_script(self, name, *options, clips=()):
        script = Path(bjontegaard.__file__).with_name(name)
        common = [*(clips or [self.folder]), "--warp264", os.environ["WARP264"], "--json", self.folder / "result.json"]
        done = subprocess.run([sys.executable, "-B", script, *common, *options], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"\| a clip.mp4 +\|")
        return json.loads((self.folder / "result.json").read_text()), done.stderr

    def test_bdrate_gives_the_same_from_its_cache(self):
        options = ("--x264", "veryfast", "--metrics", "psnr", "--cache", self.folder / "cache.json")
        first, _ = self.run_script("bdrate.py", *options)
        second, log = self.run_script("bdrate.py", *options)
        self.assertIn("4 encodes to run, 4 cached", log)
        self.assertIsNotNone(first["means"]["all"]["medium"]["psnr vs veryfast"])
        self.assertEqual(first, second)

    def test_bdrate_compares_default_tuning_and_is_plotted(self):
        result, _ = self.run_script("bdrate.py", "--metrics", "default", "--preset", "fast", "slow", "--tuned-on", "a ")
        (clip,) = result["clips"]
        ours, theirs = (sum(q for _, q in clip["points"]["default"][name]) / 4 for name in ("warp264 slow", "medium"))
        self.assertAlmostEqual(result["means"]["tuned on"]["slow"]["ssim at equal crf"], ours - theirs)
        plot = Path(bjontegaard.__file__).with_name("plot.py")
        subprocess.run([sys.executable, "-B", plot, self.folder / "result.json", self.folder], check=True)
        self.assertEqual(len(ElementTree.parse(self.folder / "rd-default.svg").findall(".//{*}polyline")), 3)

    def test_the_baseline_fails_on_a_loss_of_over_one_percent(self):
        def points(growth):
            return {"inputs": {}, "curves": {"clip": [(bits * growth, quality) for bits, quality in CURVE]}}

        baseline.check(points(1), points(1.009))
        with self.assertRaisesRegex(BenchError, "worse"):
            baseline.check(points(1), points(1.011))

    def test_footprint_repeats_the_clip_to_each_length(self):
        result, _ = self.run_script("footprint.py", "--device", "cpu", "--seconds", "1", "2")
        for run, frames in zip(result["runs"], (25, 50), strict=True):
            self.assertAlmostEqual(run["frames"], frames, delta=3)
            self.assertGreater(run["host_mib"], 10)

    def test_batch_times_every_arrangement(self):
        names = ["batch", "one-queue", "workers", "processes", "pipes", "x264"]
        small = ("--device", "cpu", "--height", "48", "--seconds", "0.2")
        result, _ = self.run_script("batch.py", *small, "--runs", *(f"{name}:3:2" for name in names))
        self.assertEqual(result["frames_a_clip"], 5)
        self.assertEqual([run["arrangement"] for run in result["runs"] if run["kb_a_clip"] > 0], names)

    def test_extras_times_each_transcode_and_each_sound(self):
        source = ["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", "testsrc2=size=256x256:duration=0.04"]
        subprocess.run([*source, self.folder / "a clip.mp4"], check=True)
        result, _ = self.run_script("extras_speed.py", "--runs", "1", "--device", "cpu", "--preset", "fast")
        self.assertEqual([len(part) for part in result["a clip.mp4"].values()], [5, 4])
        self.assertGreater(min(result["a clip.mp4"]["transcode_fps"].values()), 0)

    def test_the_scorecard_measures_every_part_and_draws_both_encoders(self):
        small = ("--device", "cpu", "--loops", "2", "--batch-clips", "2", "--batch-height", "32")
        chart, clip = self.folder / "chart.svg", self.folder / "a clip.mp4"
        result, _ = self.run_script("scorecard.py", *small, "--chart", chart, clips=[clip, clip])
        self.assertEqual(list(result), ["file", "x264", "alone", "sizes", "batch", "short", "bytes", "bits"])
        self.assertTrue(result["bytes"]["equal"])
        self.assertAlmostEqual(result["file"]["fast"]["fps"] * result["file"]["fast"]["seconds"], 20)
        self.assertEqual(len(ElementTree.parse(chart).findall(".//{*}circle")), 6)

    def test_wide_times_each_kind_and_feature_through_each_front(self):
        small = ("--device", "cpu", "--size", "96x64", "--frames", "15", "--loops", "2")
        result, _ = self.run_script("wide.py", *small, "--kinds", "plain", "noise", "portrait", "HDR")
        there = set(result["kinds"]["plain"])
        for kind in ("plain", "noise", "portrait"):
            self.assertLessEqual({"command line", "batch", "C"}, set(result["kinds"][kind]), kind)
        for name, feature in wide.FEATURES.items():
            self.assertEqual(set(result["features"][name]), there.intersection(feature.fronts), name)
        for row in (*result["kinds"].values(), *result["features"].values()):
            self.assertGreater(min(speed for speeds in row.values() for speed in speeds), 0)

    def test_speed_times_both_encoders(self):
        result, _ = self.run_script("speed.py", "--runs", "1", "--peer-jobs", "2", "--peer-frames", "5")
        (clip,) = result["clips"]
        self.assertEqual(clip["warp264"]["frames"], 10)
        self.assertGreater(min(clip["x264_one_job_fps"], clip["x264_many_jobs_fps"]), 0)
