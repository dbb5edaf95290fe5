"""Makes inputs with FFmpeg, runs the program on them and reads what it wrote."""

import json
import os
import re
import struct
import subprocess
import tempfile
import time
import unittest
from array import array
from pathlib import Path

WARP264 = os.environ["WARP264"]
ENCODER = os.environ.get("WARP264_ENCODER", "x264")
H264 = "-c:v libx264 -preset ultrafast -crf 10 -bf 2"


def picture(seconds=1, size="96x64", rate=25):
    return f"-f lavfi -i testsrc2=size={size}:rate={rate}:duration={seconds}"


def numbered(seconds, rate=25):
    """Flat frames, whose brightness and colour spell their number."""
    spell = "geq=lum=32+mod(N\\,16)*12:cb=32+mod(trunc(N/16)\\,16)*12:cr=128"
    return f"-f lavfi -i color=size=48x32:rate={rate}:duration={seconds},format=yuv420p,{spell}"


def beep(rate=48000, seconds=2, start=1.2):
    """Silence, and a tone from `start` on."""
    return f"-f lavfi -i aevalsrc=if(gte(t\\,{start})\\,0.5*sin(2*PI*800*t)):s={rate}:d={seconds}"


def write_srt(name, *cues):
    def stamp(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", ",")

    Path(name).write_text(
        "".join(f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1))
    )


def write_chapters(name, *chapters):
    entries = (
        f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={a * 1000:.0f}\nEND={b * 1000:.0f}\ntitle={title}\n"
        for a, b, title in chapters
    )
    Path(name).write_text(";FFMETADATA1\n" + "".join(entries), encoding="utf-8")


def set_display_matrix(name, a, b, c, d):
    data = bytearray(Path(name).read_bytes())
    start = data.rindex(b"tkhd") + 44
    data[start : start + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    Path(name).write_bytes(data)


def run_tool(tool, words, *more):
    done = subprocess.run([tool, "-v", "error", *words.split(), *more], capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()
    return done.stdout


def ffmpeg(words, *more):
    return run_tool("ffmpeg", words, *more)


def probe(name, query):
    return json.loads(run_tool("ffprobe", f"-of json {query}", f"file:{name}"))


def streams(name, kind="v"):
    return probe(name, f"-show_streams -select_streams {kind}")["streams"]


def frame_times(name, kind="v"):
    frames = probe(name, f"-select_streams {kind}:0 -show_entries frame=best_effort_timestamp_time")["frames"]
    return [float(frame["best_effort_timestamp_time"]) for frame in frames]


def frame_numbers(name):
    """Of video that was made by `numbered`."""
    data = ffmpeg(f"-i {name} -fps_mode passthrough -enc_time_base 1/90000 -vf crop=2:2 -f rawvideo -")
    return [round((y - 32) / 12) + 16 * round((cb - 32) / 12) for y, cb in zip(data[::6], data[4::6], strict=True)]


def cues(name):
    text = ffmpeg(f"-copyts -i {name} -map 0:s:0 -c:s text -f srt -").decode().replace("\r", "")
    found = re.findall(r":(\d+),(\d+) --> .*?:(\d+),(\d+)\n(.*?)\n\n", text, re.DOTALL)
    return [(float(f"{a}.{b}"), float(f"{c}.{d}"), words) for a, b, c, d, words in found]


def packet_hashes(name):
    query = f"-select_streams a:0 -show_data_hash md5 -show_entries packet=data_hash {name}"
    return re.findall(rb"MD5:\w+", run_tool("ffprobe", query))


def shown(name, filters="null"):
    """Every frame in RGB, as a player shows it."""
    return ffmpeg(f"-i {name} -fps_mode passthrough -enc_time_base 1/90000 -vf {filters},format=rgb24 -f rawvideo -")


def mean_error(first, second):
    assert len(first) == len(second) > 0, (len(first), len(second))
    return sum(abs(a - b) for a, b in zip(first, second, strict=True)) / len(first)


def beep_time(name):
    """When the first loud sample plays, counting samples from the start of the track."""
    samples = array("h", ffmpeg(f"-i {name} -map 0:a:0 -ac 1 -ar 8000 -f s16le -"))
    return frame_times(name, "a")[0] + next(n for n, sample in enumerate(samples) if abs(sample) > 3000) / 8000


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def command(*words, encoder=ENCODER):
    return [WARP264, "--encoder", encoder, *words]


class ProgramTest(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder)

    def transcode(self, source, output="out.mp4", *options, status=0, **popen_options):
        options = options or (() if ENCODER == "copy" else ("--crf", "12"))
        words = command("--json", "--overwrite", *options, "--", source, output)
        done = subprocess.run(words, capture_output=True, timeout=600, **popen_options)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def assert_refused(self, words, status, *parts, **popen_options):
        """One line that holds all the parts, and the folder as it was."""
        before = self.snapshot()
        done = subprocess.run(words, capture_output=True, text=True, timeout=120, **popen_options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)
        self.assertEqual(self.snapshot(), before)
        return done

    def assert_times(self, got, want, tolerance=0.0011):
        self.assertEqual(len(got), len(want))
        self.assertLess(max(abs(a - b) for a, b in zip(got, want, strict=True)), tolerance, (got, want))

    @staticmethod
    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}
