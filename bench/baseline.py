#!/usr/bin/env python3
"""Fails if warp264 needs over 1% more bits than the stored points, on any small generated clip in any preset."""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from bdrate import OURS, Point, Reference, Trial, describe_reference, measure, rate_or_none
from harness import FFMPEG, PRESETS, BenchError, Json, run

STORED = Path(__file__).with_name("baseline.json")
ALLOWED_LOSS = 1.0  # percent
CRFS = (18, 25, 32)
FRAMES = 20

# FFmpeg's source, and what is measured: PSNR with that tuning, or SSIM with the default one.
SOURCES = {
    "shapes": ("testsrc2=size=176x112:rate=25", "psnr"),
    "grainy pan": (
        "testsrc2=size=640x360:rate=25,noise=alls=40:all_seed=1,crop=352:224:3*n:n,"
        "scale=176:112:flags=bicubic+accurate_rnd+bitexact,noise=c0s=4:c0f=t:all_seed=2",
        "default",
    ),
}


def make_reference(name: str, folder: Path) -> Reference:
    path = folder / f"{name}.y4m"
    run(*FFMPEG, "-f", "lavfi", "-i", SOURCES[name][0], "-frames:v", FRAMES, "-pix_fmt", "yuv420p", path)
    return describe_reference(name, path)


def measure_curves(args: argparse.Namespace) -> Json:
    def curve(reference: Reference, preset: str) -> list[Point]:
        points = (measure(Trial(reference, SOURCES[reference.name][1], OURS + preset, crf), args) for crf in CRFS)
        return [(size, round(quality, 4)) for size, quality in points]

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        references = [make_reference(name, Path(scratch)) for name in SOURCES]
        curves = {f"{r.name}, {preset}": pool.submit(curve, r, preset) for r in references for preset in PRESETS}
        inputs = {reference.name: reference.digest for reference in references}
        return {"inputs": inputs, "curves": {name: future.result() for name, future in curves.items()}}


def check(stored: Json, measured: Json) -> None:
    rates = {name: rate_or_none(stored["curves"].get(name), curve) for name, curve in measured["curves"].items()}
    cells = [[name, "n/a" if rate is None else f"{rate:+.2f}%"] for name, rate in rates.items()]
    harness.print_table([["curve", "BD-rate"], *cells])
    if losses := [name for name, rate in rates.items() if rate is None or rate > ALLOWED_LOSS]:
        doubt = "" if stored["inputs"] == measured["inputs"] else " (but this FFmpeg generates other inputs)"
        raise BenchError(f"worse than the stored points{doubt}: {'; '.join(losses)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warp264", type=Path, default=harness.BUILT, help="the program (default: build/warp264)")
    parser.add_argument("--device", default="cpu", help="cpu (default) or cuda[:N]")
    parser.add_argument("--update", action="store_true", help="rewrite the stored points")
    args = parser.parse_args()
    try:
        if args.update:
            harness.write_json(STORED, measure_curves(args))
        else:
            check(json.loads(STORED.read_text()), measure_curves(args))
    except (BenchError, OSError) as error:
        sys.exit(f"{parser.prog}: {harness.printable(str(error))}")


if __name__ == "__main__":
    main()
