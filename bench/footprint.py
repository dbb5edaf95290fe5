#!/usr/bin/env python3
"""Time and peak memory of warp264, on the host and on the GPU, for videos of any length.

FFmpeg repeats each clip, without encoding it, into a pipe, so a short clip serves for hours of video and nothing has
to be prepared. GPU memory is the rise in what nvidia-smi reports, CUDA's own included, so the card should be idle.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
from harness import FFMPEG, BenchError, Clip, Json


@contextmanager
def gpu_readings(device: str) -> Iterator[list[int]]:
    """MiB in use on the GPU: first before the block, then ten times a second while it ran. Empty for the CPU."""
    readings: list[int] = []
    if device == "cpu":
        yield readings
        return
    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits", "--loop-ms=100"]
    command = ["nvidia-smi", f"--id={device.partition(':')[2] or 0}", *query]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as monitor:
        assert monitor.stdout
        try:
            readings.append(int(monitor.stdout.readline()))
            yield readings
        finally:
            monitor.terminate()
        readings += [int(line) for line in monitor.stdout if line.endswith("\n")]


def transcode(clip: Clip, seconds: float, args: argparse.Namespace, output: Path) -> Json:
    """The program's report, with the time and the peak resident memory of its process."""
    repeat = ["-v", "error", "-stream_loop", "-1", "-i", str(clip.path), "-t", str(seconds), "-c", "copy"]
    budget = ["--gpu-memory", args.gpu_memory] if args.gpu_memory else []
    command = harness.warp264_command(args, Path("-"), output, *budget)
    with subprocess.Popen([*FFMPEG, *repeat, "-f", "matroska", "-"], stdout=subprocess.PIPE) as source:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.PIPE) as program:
            assert program.stdout
            report: Json = json.loads(program.stdout.read() or '{"error": "warp264 crashed"}')
            usage = os.wait4(program.pid, 0)[2]
        process_seconds = time.perf_counter() - start
    if "error" in report:
        raise BenchError(report["error"])
    return {**report, "process_seconds": process_seconds, "host_mib": usage.ru_maxrss / 1024}


def measure(clip: Clip, seconds: float, args: argparse.Namespace) -> Json:
    with tempfile.TemporaryDirectory() as folder, gpu_readings(args.device) as readings:
        report = transcode(clip, seconds, args, Path(folder, "out.mp4"))
    return {"clip": clip.name, **report, "gpu_mib": max(readings) - readings[0] if readings else 0}


def benchmark(args: argparse.Namespace) -> Json:
    runs = [measure(clip, seconds, args) for clip in harness.find_clips(args.clips) for seconds in args.seconds]
    rows = [["clip", "size", "video, s", "decoder", "process, s", "fps", "host, MiB", "GPU, MiB"]]
    for run in runs:
        what = [run["clip"], f"{run['width']}x{run['height']}", f"{run['duration']:.0f}", run["decoder"]]
        speed = [f"{run['process_seconds']:.1f}", f"{run['frames'] / run['process_seconds']:.0f}"]
        rows.append([*what, *speed, f"{run['host_mib']:.0f}", str(run["gpu_mib"])])
    harness.print_table(rows)
    return {"preset": args.preset, "gpu_memory": args.gpu_memory, "runs": runs}


def make_parser() -> argparse.ArgumentParser:
    parser = harness.make_parser(__doc__)
    parser.set_defaults(device="cuda")
    add = parser.add_argument
    add("--seconds", type=float, nargs="+", default=[300, 3000], help="lengths of video (default: 300 3000)")
    add("--gpu-memory", metavar="SIZE", help="passed on to warp264")
    return parser


if __name__ == "__main__":
    harness.main(make_parser(), benchmark)
