"""The slow tests. WARP264_CASES names the folder in which tests/cases has made its inputs."""

import os
import random
import subprocess
from pathlib import Path

from support import H264, WARP264, ProgramTest, beep, beep_time, ffmpeg, frame_times, picture

CORRUPTIONS = 500


def corrupt(data, chance):
    """Flips bytes anywhere or in the headers at either end, blanks or drops a stretch, or cuts off the end."""
    kind = chance.choice(["anywhere", "head", "tail", "blank", "drop", "cut"])
    start = chance.randrange(len(data))
    stretch = slice(start, start + chance.choice([4, 200, 3000]))
    if kind == "blank":
        data[stretch] = chance.choice([b"\x00", b"\xff"]) * len(data[stretch])
    elif kind in ("drop", "cut"):
        del data[stretch if kind == "drop" else slice(start, None)]
    else:
        for _ in range(chance.choice([2, 10, 100])):
            place = chance.randrange(len(data) if kind == "anywhere" else min(len(data), 2000))
            data[-1 - place if kind == "tail" else place] = chance.randrange(256)
    return data


class Corruptions(ProgramTest):
    def test_no_damage_crashes_hangs_or_leaves_a_partial_file(self):
        samples = [file for file in sorted(Path(os.environ["WARP264_CASES"]).glob("in/*/*")) if file.stat().st_size]
        self.assertGreater(len(samples), 50)
        statuses = set()
        for seed in range(CORRUPTIONS):
            chance = random.Random(seed)
            sample = samples[seed % len(samples)]
            Path("in").write_bytes(corrupt(bytearray(sample.read_bytes()), chance))
            output = Path(f"out.{chance.choice(['mp4', 'mp4', 'mkv', 'ts'])}")
            encoder = chance.choice(["x264", "x264 --start 0.5 --end 1.5", "x264 --bitrate 100k", "warp", "copy"])
            words = [WARP264, "in", output, "--device", "cpu", "--encoder", *encoder.split()]
            with self.subTest(seed=seed, sample=sample.name, output=output.name, encoder=encoder):
                done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=120)
                written = {file for file in Path().iterdir() if file.name != "in"}
                output.unlink(missing_ok=True)
                self.assertIn(done.returncode, (0, 1, 3), done.stderr)
                self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
                self.assertEqual(written, set() if done.returncode == 1 else {output})
                statuses.add(done.returncode)
        self.assertEqual(statuses, {0, 1, 3})


class TwoHours(ProgramTest):
    def test_sync_holds_to_the_end(self):
        video = picture(7200, "16x16", "6000/1001")
        for source, codec in (("in.mkv", "ac3"), ("in.mov", "pcm_mulaw")):
            with self.subTest(source):
                ffmpeg(f"{video} {beep(32000 if codec == 'ac3' else 8000, 7200, 7199)} {H264} -c:a {codec} {source}")
                self.transcode(source)
                before, after = frame_times(source), frame_times("out.mp4")
                self.assert_times([t - after[0] for t in after], [t - before[0] for t in before])
                self.assertAlmostEqual(beep_time("out.mp4") - after[0], 7199, delta=0.025)
