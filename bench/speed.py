#!/usr/bin/env python3
"""Speed of warp264 beside x264 medium, file to file, in frames a second of the whole process.

x264 runs under FFmpeg, once as one job with all threads and once as several one-thread jobs side by side.
Outputs go to the temporary folder: point TMPDIR at a memory-backed one to leave the disk out.
"""

import argparse
import os
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import FFMPEG, Clip, Json, Word, run


def time_ours(clip: Clip, args: argparse.Namespace, scratch: Path) -> Json:
    """The report of the run with the median time."""
    runs = []
    for _ in range(args.runs):
        start = time.perf_counter()
        report = harness.warp264(args, clip.path, scratch / "ours.mp4", "--bitrate", args.bitrate)
        runs.append({**report, "process_fps": report["frames"] / (time.perf_counter() - start)})
    speeds = [report["process_fps"] for report in runs]
    return {**sorted(runs, key=lambda report: report["process_fps"])[len(runs) // 2], "all_process_fps": speeds}


@dataclass(frozen=True)
class Peer:
    """x264 under FFmpeg, on a whole clip or on so many frames. Then the jobs' parts lie evenly over the clip."""

    preset: str
    bitrate: str
    frames: int | None

    def run(self, clip: Clip, start: float, output: Path, threads: int) -> int:
        """Returns the number of frames. With 0 threads, FFmpeg uses all cores."""
        limit = ("-frames:v", self.frames) if self.frames else ()
        seek: tuple[Word, ...] = ("-ss", start) if start else ()
        source = ("-threads", threads, "-noautorotate", *seek, "-i", clip.path, "-map", "0:V:0", "-an")
        x264 = ("-c:v", "libx264", "-threads", threads, "-preset", self.preset, "-b:v", self.bitrate)
        same_frames = ("-vf", "crop=trunc(iw/2)*2:trunc(ih/2)*2,format=yuv420p", "-fps_mode", "passthrough")
        progress = run(*FFMPEG, "-progress", "pipe:1", *source, *same_frames, *x264, *limit, output).stdout
        return int(re.findall(r"^frame=(\d+)", progress, re.MULTILINE)[-1])

    def time(self, clip: Clip, scratch: Path, jobs: int, threads: int) -> float:
        spare = max(len(harness.packet_sizes(clip.path)) - self.frames, 0) if self.frames else 0
        starts = [float(spare * job // jobs / clip.frame_rate) for job in range(jobs)]
        begun = time.perf_counter()
        with ThreadPoolExecutor(jobs) as pool:
            frames = sum(pool.map(lambda n: self.run(clip, starts[n], scratch / f"x264-{n}.mp4", threads), range(jobs)))
        return frames / (time.perf_counter() - begun)


def time_clip(clip: Clip, args: argparse.Namespace) -> Json:
    harness.note(f"timing {clip.name}")
    with tempfile.TemporaryDirectory() as folder:
        scratch, peer = Path(folder), Peer("medium", args.bitrate, args.peer_frames)
        return {
            "clip": clip.name,
            "warp264": time_ours(clip, args, scratch),
            "x264_one_job_fps": peer.time(clip, scratch, jobs=1, threads=0),
            "x264_many_jobs_fps": peer.time(clip, scratch, jobs=args.peer_jobs, threads=1),
        }


def print_speeds(results: list[Json], peer_jobs: int) -> None:
    rows = [["clip", "frames", "decoder", "warp264", "x264, 1 job", f"x264, {peer_jobs} jobs", "against the better"]]
    for result in results:
        ours = result["warp264"]
        speeds = [ours["process_fps"], result["x264_one_job_fps"], result["x264_many_jobs_fps"]]
        ratio = f"{speeds[0] / max(speeds[1:]):.2f}x"
        rows.append([result["clip"], str(ours["frames"]), ours["decoder"], *(f"{s:.1f}" for s in speeds), ratio])
    harness.print_table(rows)


def print_stages(results: list[Json]) -> None:
    rows = [["clip", "whole", *(stage["stage"] for stage in results[0]["warp264"]["stages"])]]
    for result in results:
        ours = result["warp264"]
        seconds = [ours["seconds"], *(stage["seconds"] for stage in ours["stages"])]
        rows.append([result["clip"], *(f"{s:.2f}" for s in seconds)])
    print("\nSeconds for which each stage had work. Stages overlap.\n")
    harness.print_table(rows)


def benchmark(args: argparse.Namespace) -> Json:
    results = [time_clip(clip, args) for clip in harness.find_clips(args.clips)]
    cores = len(os.sched_getaffinity(0))
    print(f"Frames a second at {args.bitrate}bit/s; {results[0]['warp264']['device_name']}, {cores} cores.\n")
    print_speeds(results, args.peer_jobs)
    print_stages(results)
    settings = {name: vars(args)[name] for name in ("preset", "bitrate", "peer_jobs", "peer_frames")}
    return {"ffmpeg": harness.ffmpeg_version(), "cores": cores, **settings, "clips": results}


def make_parser() -> argparse.ArgumentParser:
    parser = harness.make_parser(__doc__)
    add, positive = parser.add_argument, harness.positive
    add("--bitrate", default="4M", help="for both encoders (default: 4M)")
    add("--runs", type=positive, default=3, help="of warp264, whose median counts (default: 3)")
    add("--peer-jobs", type=positive, default=16, metavar="N", help="one-thread jobs of x264 (default: 16)")
    add("--peer-frames", type=positive, metavar="N", help="give each job of x264 only so many")
    return parser


if __name__ == "__main__":
    harness.main(make_parser(), benchmark)
