"""What the benchmarks share: finding clips, running programs and printing results."""

import argparse
import json
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Word = str | int | float | Path

FFMPEG = ("ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-y")
BUILT = Path(__file__).resolve().parents[1] / "build" / "warp264"
PRESETS = ("fast", "medium", "slow")


class BenchError(Exception):
    """A failure that ends the run with one message."""


@dataclass(frozen=True)
class Clip:
    path: Path  # absolute, so that FFmpeg cannot take it for an option or a protocol
    width: int
    height: int
    frame_rate: Fraction
    interlaced: bool

    @property
    def name(self) -> str:
        return printable(self.path.name)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: Word, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False, cwd=cwd)
    if done.returncode != 0:
        raise BenchError(f"{shlex.join(words)} failed: {done.stderr.strip()[-500:]}")
    return done


def cpu_seconds() -> float:
    """Of all child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_timed(*command: Word) -> tuple[str, float, float]:
    """Gives its output, its seconds, and the cores that it kept busy."""
    start, cpu_start = time.perf_counter(), cpu_seconds()
    output = run(*command).stdout
    seconds = time.perf_counter() - start
    return output, seconds, (cpu_seconds() - cpu_start) / seconds


def ffprobe(path: Path, entries: str) -> Json:
    query = ("-v", "error", "-of", "json", "-select_streams", "V:0", "-show_entries", entries)
    result: Json = json.loads(run("ffprobe", *query, path).stdout)
    return result


def packet_sizes(path: Path) -> list[int]:
    return [int(packet["size"]) for packet in ffprobe(path, "packet=size")["packets"]]


def ffmpeg_version() -> str:
    return run("ffmpeg", "-version").stdout.split()[2]


def probe_clip(path: Path) -> Clip:
    streams = ffprobe(path, "stream=width,height,avg_frame_rate,r_frame_rate,field_order")["streams"]
    if not streams:
        raise BenchError(f"{path} holds no video")
    video = streams[0]
    rate = video["r_frame_rate"] if video["avg_frame_rate"].startswith("0/") else video["avg_frame_rate"]
    interlaced = video.get("field_order") in ("tt", "bb", "tb", "bt")
    return Clip(path.resolve(), video["width"], video["height"], Fraction(rate), interlaced)


def probe_if_video(path: Path) -> Clip | None:
    try:
        return probe_clip(path)
    except BenchError:
        note(f"skipping {printable(path.name)}: not a video")
        return None


def find_clips(paths: Sequence[Path]) -> list[Clip]:
    """The named files, and those in the named folders that hold video."""
    clips: list[Clip] = []
    with ThreadPoolExecutor() as pool:
        for path in map(Path.absolute, paths):
            clips += (
                filter(None, pool.map(probe_if_video, sorted(path.iterdir()))) if path.is_dir() else [probe_clip(path)]
            )
    if not clips:
        raise BenchError("found no clips")
    return clips


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def make_parser(description: str | None, several_presets: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path, help="files, or folders of them")
    parser.add_argument("--warp264", type=Path, default=BUILT, help="the program (default: build/warp264)")
    parser.add_argument("--device", help="cpu or cuda[:N] (default: the GPU, if there is one)")
    count, default = ("+", ["medium"]) if several_presets else (None, "medium")
    parser.add_argument("--preset", nargs=count, choices=PRESETS, default=default, help="warp264's (default: medium)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    return parser


def make_filter_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    built = BUILT.with_name("warp264_filter_bench")
    parser.add_argument("--bench", type=Path, default=built, help="the program (default: build/warp264_filter_bench)")
    parser.add_argument("--device", default="auto", help="cpu or cuda[:N] (default: the GPU, if there is one)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    return parser


def warp264_command(args: argparse.Namespace, source: Path, output: Path, *options: Word) -> list[str]:
    """Has warp264 transcode with its own encoder and print its report."""
    device = ("--device", args.device) if args.device else ()
    fixed = ("--encoder", "warp", "--overwrite", "--json")
    preset = () if any(str(word).partition("=")[0] == "--preset" for word in options) else ("--preset", args.preset)
    return [str(word) for word in (args.warp264.absolute(), source, output, *fixed, *preset, *device, *options)]


def warp264(args: argparse.Namespace, source: Path, output: Path, *options: Word) -> Json:
    report: Json = json.loads(run(*warp264_command(args, source, output, *options)).stdout)
    return report


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown, with the first row as the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        print("| " + " | ".join(cells) + " |")


def write_json(path: Path, data: Json) -> None:
    partial = path.with_name(path.name + ".part")
    partial.write_text(json.dumps(data, indent=1) + "\n")
    partial.replace(path)


def main(parser: argparse.ArgumentParser, benchmark: Callable[[argparse.Namespace], Json]) -> None:
    args = parser.parse_args()
    try:
        results = benchmark(args)
        if args.json:
            write_json(args.json, results)
    except (BenchError, OSError) as error:
        sys.exit(f"{parser.prog}: {printable(str(error))}")
