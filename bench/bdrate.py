#!/usr/bin/env python3
"""BD-rate of warp264 against x264, per clip. Negative means that warp264 needs fewer bits.

Each clip first becomes a raw 8-bit 4:2:0 reference, shifted off its block grid. Both encoders are tuned for
the metric, and FFmpeg measures their decoded output: PSNR as (6 Y + Cb + Cr) / 8, and luma SSIM in decibels.
The metric "default" is SSIM with neither encoder tuned, and also gives the mean difference at equal CRF.
"""

import argparse
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from itertools import chain, product, starmap
from pathlib import Path
from statistics import fmean

import harness
from bjontegaard import bd_rate
from harness import FFMPEG, BenchError, Clip, Json, Word, run

OURS = "warp264 "  # before the name of a preset
EQUAL_CRF = "ssim at equal crf"
SECONDS_BETWEEN_WRITES = 3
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
    encoder: str  # a preset of x264, or OURS and one of ours
    crf: float

    @property
    def is_ours(self) -> bool:
        return self.encoder.startswith(OURS)

    def cache_key(self, ffmpeg_version: str) -> str:
        return f"{self.reference.digest} {ffmpeg_version} {self.encoder} {self.metric} {self.crf:g}"


def make_reference(clip: Clip, args: argparse.Namespace, folder: Path) -> Reference:
    rate = clip.frame_rate.limit_denominator(1001)
    size = f"-2:{args.height}" if args.height and args.height < clip.height - 2 else "iw:ih"
    filters = (
        "crop=trunc((iw-6)/2)*2:trunc((ih-2)/2)*2:6:2,"
        f"scale={size}:out_range=tv:flags=bicubic+accurate_rnd+bitexact,format=yuv420p,setsar=1"
    )
    status = clip.path.stat()
    recipe = repr((clip.path, status.st_size, status.st_mtime_ns, filters, args.max_frames))
    path = folder / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.y4m"
    if not path.exists():
        partial = path.with_suffix(".part")
        source = ("-noautorotate", "-flags", "+bitexact", "-idct", "simple", "-r", str(rate), "-i", clip.path)
        frames = ("-map", "0:V:0", "-fps_mode", "passthrough", "-frames:v", args.max_frames)
        run(*FFMPEG, *source, "-vf", filters, *frames, "-f", "yuv4mpegpipe", partial)
        partial.replace(path)
    return describe_reference(clip.name, path)


def describe_reference(name: str, path: Path) -> Reference:
    with path.open("rb") as file:
        header = file.readline()
        width, height = (int(word[1:]) for word in header.split()[1:3])
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:20]
    frame_bytes = len(b"FRAME\n") + width * height * 3 // 2
    return Reference(name, path, (path.stat().st_size - len(header)) // frame_bytes, digest)


def judge(coded: Path, reference: Reference, metric: str) -> Point:
    """One FFmpeg process lists the packets and measures the pictures."""
    meter = "psnr" if metric == "psnr" else "ssim"
    by_index = f"[0:v]settb=1,setpts=N[a];[1:v]settb=1,setpts=N[b];[a][b]{meter}"
    inputs = ("-threads", 2, "-i", coded, "-i", reference.path)
    outputs = ("-f", "null", "-", "-map", "0:v", "-c", "copy", "-f", "framecrc", "-")
    done = run(*FFMPEG, "-xerror", *inputs, "-filter_complex_threads", 1, "-lavfi", by_index, *outputs)
    sizes = [int(line.split(",")[4]) for line in done.stdout.splitlines() if not line.startswith("#")]
    if len(sizes) != reference.frames:
        raise BenchError(f"{reference.name} came back with {len(sizes)} of {reference.frames} frames")
    found = re.search(r"PSNR y:(\S+) u:(\S+) v:(\S+)" if meter == "psnr" else r"SSIM Y:\S+ \((\S+)\)", done.stderr)
    if not found:
        raise BenchError(f"FFmpeg reported no {meter} for {coded}")
    planes = [min(float(value), LOSSLESS_DB) for value in found.groups()]
    return sum(sizes), fmean(planes, (6, 1, 1)) if meter == "psnr" else planes[0]


def measure(trial: Trial, args: argparse.Namespace) -> Point:
    source = trial.reference.path
    tune = () if trial.metric == "default" else ("--tune" if trial.is_ours else "-tune", trial.metric)
    with tempfile.TemporaryDirectory() as scratch:
        coded = Path(scratch, "coded.mp4")
        if trial.is_ours:
            harness.warp264(
                args, source, coded, "--preset", trial.encoder.removeprefix(OURS), "--crf", trial.crf, *tune
            )
        else:
            x264: tuple[Word, ...] = ("-c:v", "libx264", "-threads", 1, "-preset", trial.encoder, *tune)
            without_banner = ("-bsf:v", "filter_units=remove_types=6")  # x264's list of settings is not video
            run(*FFMPEG, "-i", source, *x264, "-crf", trial.crf, *without_banner, coded)
        return judge(coded, trial.reference, trial.metric)


def measure_all(trials: list[Trial], args: argparse.Namespace, pool: Executor) -> Iterator[dict[Trial, Point]]:
    """Yields all points so far: the cached ones, and then again after each encode."""
    cache: Json = {}
    for path in args.cache[::-1]:
        cache |= json.loads(path.read_text()) if path.exists() else {}
    points = {t: (cache[key][0], cache[key][1]) for t in trials if (key := t.cache_key(args.ffmpeg)) in cache}
    missing = {pool.submit(measure, trial, args): trial for trial in trials if trial not in points}
    harness.note(f"{len(missing)} encodes to run, {len(points)} cached")
    yield points
    try:
        for future in as_completed(missing):
            trial = missing[future]
            points[trial] = future.result()
            if args.cache and not trial.is_ours:
                cache[trial.cache_key(args.ffmpeg)] = points[trial]
                harness.write_json(args.cache[0], cache)
            yield points
    finally:
        pool.shutdown(cancel_futures=True)


def encoders_of(args: argparse.Namespace, metric: str) -> tuple[list[str], list[str]]:
    """Ours and x264's. The scale of CRF is that of x264 medium, so default tuning is compared with that alone."""
    ours = [] if args.x264_only else [OURS + preset for preset in args.preset]
    return ours, ["medium"] if metric == "default" else args.x264


def rate_or_none(anchor: list[Point] | None, test: list[Point] | None) -> float | None:
    try:
        return bd_rate(anchor, test) if anchor and test else None
    except ValueError:
        return None


def compare(reference: Reference, points: dict[Trial, Point], args: argparse.Namespace) -> Json:
    """One clip's complete curves, and for each of our presets its scores. One that cannot be computed is None."""
    tuned_on = reference.name.startswith(tuple(args.tuned_on))
    scores: Json = {preset: {} for preset in args.preset}
    result: Json = {"clip": reference.name, "frames": reference.frames, "tuned_on": tuned_on, "points": {}}
    for metric in args.metrics:
        ours, theirs = encoders_of(args, metric)
        trials = {encoder: [Trial(reference, metric, encoder, crf) for crf in args.crfs] for encoder in ours + theirs}
        curves = {e: [points[t] for t in curve] for e, curve in trials.items() if all(t in points for t in curve)}
        result["points"][metric] = curves
        for preset, rival in product(args.preset, theirs):
            anchor, test = curves.get(rival), curves.get(OURS + preset)
            scores[preset][f"{metric} vs {rival}"] = rate_or_none(anchor, test)
            if metric == "default":
                gains = [b[1] - a[1] for a, b in zip(anchor, test, strict=True)] if anchor and test else None
                scores[preset][EQUAL_CRF] = fmean(gains) if gains else None
    return {**result, "scores": scores}


def mean_scores(clips: list[Json], preset: str) -> Json:
    columns = {name: [clip["scores"][preset][name] for clip in clips] for name in clips[0]["scores"][preset]}
    return {name: None if None in scores else fmean(scores) for name, scores in columns.items()}


def summarise(references: list[Reference], points: dict[Trial, Point], args: argparse.Namespace) -> Json:
    clips = [compare(reference, points, args) for reference in references]
    groups = {"all": clips}
    if args.tuned_on:
        groups["tuned on"] = [clip for clip in clips if clip["tuned_on"]]
        groups["held out"] = [clip for clip in clips if not clip["tuned_on"]]
    means = {name: {p: mean_scores(group, p) for p in args.preset} for name, group in groups.items() if group}
    settings = {name: vars(args)[name] for name in ("ffmpeg", "preset", "crfs", "height", "max_frames")}
    return {**settings, "clips": clips, "means": means}


def print_tables(summary: Json) -> None:
    def cell(column: str, score: float | None) -> str:
        return "n/a" if score is None else f"{score:+.2f}" + (" dB" if column == EQUAL_CRF else "%")

    rows = [(clip["clip"], clip["scores"]) for clip in summary["clips"]]
    rows += [(f"mean, {group}", scores) for group, scores in summary["means"].items()]
    for preset in summary["preset"]:
        cells = [[name, *starmap(cell, scores[preset].items())] for name, scores in rows]
        harness.print_table([[OURS + preset, *rows[0][1][preset]], *cells])
        print()


def choose_clips(args: argparse.Namespace) -> list[Clip]:
    """The largest first, so that no long encode runs alone at the end."""
    clips = list(dict.fromkeys(harness.find_clips(args.clips)))
    for clip in clips:
        if clip.interlaced:
            harness.note(f"skipping {clip.name}: interlaced")
    progressive = [clip for clip in clips if not clip.interlaced]
    if not progressive:
        raise BenchError("found no progressive clips")
    for prefix in args.tuned_on:
        if not any(clip.name.startswith(prefix) for clip in progressive):
            raise BenchError(f"no clip's name starts with {prefix}")
    return sorted(progressive, key=lambda clip: -clip.width * clip.height)


def list_trials(references: list[Reference], args: argparse.Namespace) -> list[Trial]:
    """Metric by metric, so that a run that is cut short has whole columns."""
    pairs = [(metric, encoder) for metric in args.metrics for encoder in chain(*encoders_of(args, metric))]
    return [Trial(r, metric, encoder, crf) for metric, encoder in pairs for r in references for crf in args.crfs]


def benchmark(args: argparse.Namespace) -> Json:
    clips = choose_clips(args)
    args.ffmpeg = harness.ffmpeg_version()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        folder = (args.references or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        references = list(pool.map(lambda clip: make_reference(clip, args, folder), clips))
        written = 0.0
        for points in measure_all(list_trials(references, args), args, pool):
            if args.json and not args.x264_only and time.monotonic() > written + SECONDS_BETWEEN_WRITES:
                harness.write_json(args.json, {"partial": True, **summarise(references, points, args)})
                written = time.monotonic()
    if args.x264_only:
        return {}
    summary = summarise(references, points, args)
    print_tables(summary)
    return summary


def make_parser() -> argparse.ArgumentParser:
    parser = harness.make_parser(__doc__, several_presets=True)
    add, positive = parser.add_argument, harness.positive
    add(
        "--metrics", nargs="+", choices=("psnr", "ssim", "default"), default=["psnr", "ssim"], help="default: psnr ssim"
    )
    add("--tuned-on", nargs="+", metavar="NAME", default=[], help="how the names of the clips used for tuning start")
    add("--x264", nargs="+", metavar="PRESET", default=["veryfast", "medium"], help="default: veryfast medium")
    add("--crfs", nargs=4, type=float, metavar="CRF", default=[22, 27, 32, 37], help="default: 22 27 32 37")
    add("--max-frames", type=positive, default=300, metavar="N", help="of each clip (default: 300)")
    add("--height", type=positive, help="scale taller clips down to this even height")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="encodes at once (default: one a core)")
    add("--cache", nargs="+", type=Path, metavar="FILE", default=[], help="x264's points; new ones go to the first")
    add("--x264-only", action="store_true", help="only fill the cache")
    add("--references", type=Path, metavar="DIR", help="keeps the raw references, for later runs")
    return parser


if __name__ == "__main__":
    harness.main(make_parser(), benchmark)
