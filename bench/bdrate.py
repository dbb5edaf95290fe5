#!/usr/bin/env python3
"""BD-rate of warp264 against x264, per clip. Negative means that warp264 needs fewer bits.

Each clip first becomes a raw 8-bit 4:2:0 reference, shifted off its block grid. Both encoders are tuned for
the metric, and FFmpeg measures their decoded output: PSNR as (6 Y + Cb + Cr) / 8, and luma SSIM in decibels.
"""

import argparse
import hashlib
import json
import os
import re
import tempfile
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import harness
from bjontegaard import bd_rate
from harness import FFMPEG, BenchError, Clip, Json, run

OURS = "warp264"
LOSSLESS_DB = 100.0  # stands for the infinite score of a plane that has no error

Point = tuple[int, float]  # bytes, decibels


@dataclass(frozen=True)
class Reference:
    name: str
    path: Path
    frames: int
    digest: str  # of the pictures, so that a cached point holds on any machine that gets the same ones


@dataclass(frozen=True)
class Trial:
    reference: Reference
    metric: str
    encoder: str  # OURS, or a preset of x264
    crf: float

    def cache_key(self, ffmpeg_version: str) -> str:
        return f"{self.reference.digest} {ffmpeg_version} {self.encoder} {self.metric} {self.crf:g}"


def make_reference(clip: Clip, args: argparse.Namespace, folder: Path) -> Reference:
    rate = clip.frame_rate.limit_denominator(1001)
    size = f"-2:{args.height}" if args.height and args.height < clip.height - 2 else "iw:ih"
    filters = (
        "crop=trunc((iw-6)/2)*2:trunc((ih-2)/2)*2:6:2,"
        f"scale={size}:out_range=tv:flags=bicubic+accurate_rnd+bitexact,format=yuv420p,setsar=1,"
        f"settb={1 / rate},setpts=N"
    )
    status = clip.path.stat()
    recipe = repr((clip.path, status.st_size, status.st_mtime_ns, filters, args.max_frames))
    path = folder / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.y4m"
    if not path.exists():
        partial = path.with_suffix(".part")
        source = ("-noautorotate", "-flags", "+bitexact", "-idct", "simple", "-i", clip.path, "-map", "0:V:0")
        timing = ("-r", str(rate), "-fps_mode", "passthrough", "-frames:v", args.max_frames)
        run(*FFMPEG, *source, "-vf", filters, *timing, "-f", "yuv4mpegpipe", partial)
        partial.replace(path)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:20]
    return Reference(clip.name, path, len(harness.packet_sizes(path)), digest)


def measure_quality(coded: Path, reference: Path, metric: str) -> float:
    by_index = f"[0:v]settb=1,setpts=N[a];[1:v]settb=1,setpts=N[b];[a][b]{metric}"
    inputs = ("-threads", 1, "-i", coded, "-i", reference)
    log = run(*FFMPEG, "-xerror", *inputs, "-filter_complex_threads", 1, "-lavfi", by_index, "-f", "null", "-").stderr
    pattern = r"PSNR y:(\S+) u:(\S+) v:(\S+)" if metric == "psnr" else r"SSIM Y:\S+ \((\S+)\)"
    found = re.search(pattern, log)
    if not found:
        raise BenchError(f"FFmpeg reported no {metric} for {coded}")
    planes = [min(float(value), LOSSLESS_DB) for value in found.groups()]
    return fmean(planes, (6, 1, 1)) if metric == "psnr" else planes[0]


def measure(trial: Trial, args: argparse.Namespace) -> Point:
    source = trial.reference.path
    with tempfile.TemporaryDirectory() as scratch:
        coded = Path(scratch, "coded.mp4")
        if trial.encoder == OURS:
            harness.warp264(args, source, coded, "--crf", trial.crf, "--tune", trial.metric)
        else:
            x264 = ("-c:v", "libx264", "-threads", 1, "-preset", trial.encoder, "-tune", trial.metric)
            without_banner = ("-bsf:v", "filter_units=remove_types=6")  # x264's list of settings is not video
            run(*FFMPEG, "-i", source, *x264, "-crf", trial.crf, *without_banner, coded)
        sizes = harness.packet_sizes(coded)
        if len(sizes) != trial.reference.frames:
            raise BenchError(f"{trial} gave {len(sizes)} frames")
        return sum(sizes), measure_quality(coded, source, trial.metric)


def measure_all(trials: list[Trial], args: argparse.Namespace, pool: Executor) -> dict[Trial, Point]:
    version = harness.ffmpeg_version()
    cache: Json = json.loads(args.cache.read_text()) if args.cache and args.cache.exists() else {}
    points = {t: (cache[key][0], cache[key][1]) for t in trials if (key := t.cache_key(version)) in cache}
    missing = [trial for trial in trials if trial not in points]
    harness.note(f"{len(missing)} encodes to run, {len(points)} cached")
    for trial, point in zip(missing, pool.map(lambda trial: measure(trial, args), missing), strict=True):
        points[trial] = point
        if args.cache and trial.encoder != OURS:
            cache[trial.cache_key(version)] = point
            harness.write_json(args.cache, cache)
    return points


def compare(reference: Reference, points: dict[Trial, Point], args: argparse.Namespace) -> Json:
    """One clip's curves and BD-rates. A rate that cannot be computed is None."""
    result: Json = {"clip": reference.name, "frames": reference.frames, "points": {}, "bd_rate": {}}
    for metric in args.metrics:
        curves = {e: [points[Trial(reference, metric, e, crf)] for crf in args.crfs] for e in [OURS, *args.x264]}
        result["points"][metric] = curves
        for preset in args.x264:
            try:
                rate = bd_rate(curves[preset], curves[OURS])
            except ValueError as error:
                harness.note(f"{reference.name}, {metric} against {preset}: {error}")
                rate = None
            result["bd_rate"][f"{metric} vs {preset}"] = rate
    return result


def report(clips: list[Json], args: argparse.Namespace) -> Json:
    columns = {column: [clip["bd_rate"][column] for clip in clips] for column in clips[0]["bd_rate"]}
    means = {column: None if None in rates else fmean(rates) for column, rates in columns.items()}
    rows = [(clip["clip"], clip["bd_rate"]) for clip in clips] + [("mean", means)]
    cells = [[name, *("n/a" if r is None else f"{r:+.2f}%" for r in rates.values())] for name, rates in rows]
    harness.print_table([["clip", *columns], *cells])
    settings = {name: vars(args)[name] for name in ("preset", "crfs", "height", "max_frames")}
    return {"ffmpeg": harness.ffmpeg_version(), **settings, "clips": clips, "mean": means}


def benchmark(args: argparse.Namespace) -> Json:
    clips = harness.find_clips(args.clips)
    for clip in clips:
        if clip.interlaced:
            harness.note(f"skipping {clip.name}: interlaced")
    progressive = [clip for clip in dict.fromkeys(clips) if not clip.interlaced]
    if not progressive:
        raise BenchError("found no progressive clips")
    encoders = args.x264 if args.x264_only else [*args.x264, OURS]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        folder = (args.references or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        references = list(pool.map(lambda clip: make_reference(clip, args, folder), progressive))
        trials = [Trial(r, m, e, c) for r in references for m in args.metrics for e in encoders for c in args.crfs]
        points = measure_all(trials, args, pool)
    return {} if args.x264_only else report([compare(reference, points, args) for reference in references], args)


def make_parser() -> argparse.ArgumentParser:
    parser = harness.make_parser(__doc__)
    add, positive = parser.add_argument, harness.positive
    add("--metrics", nargs="+", choices=("psnr", "ssim"), default=["psnr", "ssim"], help="default: both")
    add("--x264", nargs="+", metavar="PRESET", default=["veryfast", "medium"], help="default: veryfast medium")
    add("--crfs", nargs=4, type=float, metavar="CRF", default=[22, 27, 32, 37], help="default: 22 27 32 37")
    add("--max-frames", type=positive, default=300, metavar="N", help="of each clip (default: 300)")
    add("--height", type=positive, help="scale taller clips down to this even height")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="encodes at once (default: one a core)")
    add("--cache", type=Path, metavar="FILE", help="keeps x264's points, for later runs on any machine")
    add("--x264-only", action="store_true", help="only fill the cache")
    add("--references", type=Path, metavar="DIR", help="keeps the raw references, for later runs")
    return parser


if __name__ == "__main__":
    harness.main(make_parser(), benchmark)
