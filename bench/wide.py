#!/usr/bin/env python3
"""Frames a second of many kinds of input and of options, through every front, on a short and a long video.

Each kind is by default 2 s at 1080p, generated or made of the clip, and the long video repeats it. Times are of whole
processes, so the short one shows the fixed costs. A front that is not built, or for Python not installed, is left out.
"""

import argparse
import importlib.util
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import harness
from harness import FFMPEG, BenchError, Json, Word, run

BATCH_COPIES = 4
X264 = "-c:v libx264 -preset veryfast -crf 20"
# A generator or else the clip, its filters, and its encoder.
KINDS = {
    "plain": ("", "scale={size}", X264),
    "noise": ("color=gray:s={size}:r=30", "noise=alls=20:allf=t", "-c:v libx264 -preset veryfast -crf 32"),
    "still screen": ("smptehdbars=s={size}:r=30", "null", X264),
    "portrait": ("", "scale={size},transpose", X264),
    "HEVC": ("", "scale={size}", "-c:v libx265 -preset ultrafast -crf 22"),
    "AV1": ("", "scale={size}", "-c:v libsvtav1 -preset 11 -crf 32"),
}
# For the plain kind, on the command line.
OPTIONS = (
    "--crf 12",
    "--crf 40",
    "--keyint 15",
    "--keyint 1",
    "--format mkv",
    "--bitrate 4M",
    "--maxrate 4M --bufsize 8M",
    "--bitrate 4M --cbr",
    "--profile baseline",
    "--scale 720p",
    "--denoise --deband --sharpen",
    "--text Title --perspective 0,0,1800,60,40,1080,1920,1000",
)
ARRAY_FRONT = """
import sys, numpy, warp264
frames = numpy.fromfile(sys.argv[1], numpy.uint8).reshape(-1, int(sys.argv[3]) * 3 // 2, int(sys.argv[2]))
with warp264.Writer(sys.argv[6], 30, pixel_format="nv12", layout="THW", encoder="warp", device=sys.argv[5]) as writer:
    for _ in range(int(sys.argv[4])):
        writer.write(frames)
"""


def make_kind(name: str, clip: Path, folder: Path, args: argparse.Namespace) -> Path:
    generator, filters, encoder = (part.format(size=args.size) for part in KINDS[name])
    path = folder / f"{name}.mp4"
    if not path.exists():
        source: tuple[Word, ...] = ("-f", "lavfi", "-i", generator) if generator else ("-stream_loop", -1, "-i", clip)
        picture = (
            "-an",
            "-vf",
            f"{filters},setsar=1,format=yuv420p,setpts=N/30/TB",
            "-r",
            30,
            "-frames:v",
            args.frames,
        )
        run(*FFMPEG, *source, *picture, *encoder.split(), path)
    return path


class Fronts:
    """Each front gives the command that encodes a video `loops` times over, and how many copies of it that makes."""

    def __init__(self, args: argparse.Namespace, short: Path, scratch: Path) -> None:
        self.args, self.short, self.scratch = args, harness.probe_clip(short), scratch
        self.program = args.warp264.absolute()

    def file(self, loops: int) -> Path:
        path = self.scratch / f"{loops}.mp4"
        if not path.exists():
            run(*FFMPEG, "-stream_loop", loops - 1, "-i", self.short.path, "-c", "copy", path)
        return path

    def raw(self, loops: int) -> list[Word]:
        path = self.scratch / "frames.nv12"
        if not path.exists():
            run(*FFMPEG, "-i", self.short.path, "-pix_fmt", "nv12", "-f", "rawvideo", path)
        return [path, self.short.width, self.short.height, loops, self.args.device]

    def command_line(self, loops: int, out: Path, *options: Word) -> list[Word]:
        return [*harness.warp264_command(self.args, self.file(loops), out / "out.mp4", *options)]

    def batch(self, loops: int, out: Path) -> list[Word]:
        for number in range(BATCH_COPIES):
            (out / f"{number}.mp4").hardlink_to(self.file(loops))
        return [self.program, "batch", out, "--out", out / "out", "--encoder", "warp", "--device", self.args.device]

    def python(self, loops: int, out: Path) -> list[Word]:
        return [sys.executable, "-c", ARRAY_FRONT, *self.raw(loops), out / "out.mp4"]

    def c(self, loops: int, _: Path) -> list[Word]:
        return [self.program.with_name("warp264_api_speed"), *self.raw(loops)]

    def nvenc(self, loops: int, out: Path) -> list[Word]:
        encoder = ("-c:v", "h264_nvenc", "-cq", 23, "-bf", 7)
        return [self.program, "run", "--", *FFMPEG, "-i", self.file(loops), *encoder, out / "out.mp4"]

    def available(self) -> dict[str, Callable[..., list[Word]]]:
        has_python = all(importlib.util.find_spec(name) for name in ("numpy", "warp264"))
        return {
            "command line": self.command_line,
            "batch": self.batch,
            **({"Python": self.python} if has_python else {}),
            **({"C": self.c} if self.program.with_name("warp264_api_speed").exists() else {}),
            **({"h264_nvenc": self.nvenc} if self.args.device != "cpu" else {}),
        }

    def time(self, front: str, *options: Word) -> list[float]:
        speeds = []
        for loops in (1, self.args.loops):
            with tempfile.TemporaryDirectory(dir=self.scratch) as out:
                _, seconds, _ = harness.run_timed(*self.available()[front](loops, Path(out), *options))
            speeds.append(round(self.args.frames * loops * (BATCH_COPIES if front == "batch" else 1) / seconds, 1))
        harness.note(f"{self.short.name}, {front} {' '.join(map(str, options))}: {speeds}")
        return speeds


def cell(speeds: list[float]) -> str:
    return " / ".join(f"{speed:,.0f}" for speed in speeds)


def benchmark(args: argparse.Namespace) -> Json:
    clip = harness.find_clips(args.clips)[0]
    kinds: Json = {}
    options: Json = {}
    with tempfile.TemporaryDirectory() as made:
        folder = (args.cache or Path(made)).absolute()
        folder.mkdir(exist_ok=True)
        for kind in args.kinds:
            with tempfile.TemporaryDirectory() as scratch:
                fronts = Fronts(args, make_kind(kind, clip.path, folder, args), Path(scratch))
                kinds[kind] = {front: fronts.time(front) for front in fronts.available() if front in args.fronts}
                if kind == "plain":
                    options = {words: fronts.time("command line", *words.split()) for words in args.options}
    if not (heading := list(next(iter(kinds.values())))):
        raise BenchError("none of these fronts is there")
    harness.print_table([[clip.name, *heading], *([kind, *map(cell, row.values())] for kind, row in kinds.items())])
    harness.print_table([["options", "command line"], *([words, cell(speeds)] for words, speeds in options.items())])
    return {"loops": args.loops, "kinds": kinds, "options": options}


if __name__ == "__main__":
    parser = harness.make_parser(__doc__)
    parser.set_defaults(device="cuda")
    add, all_fronts = parser.add_argument, ["command line", "batch", "Python", "C", "h264_nvenc"]
    add("--kinds", nargs="+", choices=KINDS, default=list(KINDS), help="default: all")
    add("--fronts", nargs="+", choices=all_fronts, default=all_fronts, help="default: all")
    add("--options", nargs="*", default=OPTIONS, metavar="WORDS", help="each one set of warp264's (default: a dozen)")
    add("--size", default="1920x1080", metavar="WxH", help="of the kinds (default: 1920x1080)")
    add("--frames", type=harness.positive, default=60, help="of the kinds (default: 60)")
    add("--loops", type=harness.positive, default=20, help="of each kind in the long video (default: 20)")
    add("--cache", type=Path, metavar="DIR", help="keep the kinds here, and use those that it holds")
    harness.main(parser, benchmark)
