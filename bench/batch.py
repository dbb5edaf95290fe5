#!/usr/bin/env python3
"""Speed and memory of many five-second 720p clips, in several arrangements and beside x264 medium.

Four clips are cut from the first input, and hard links make the rest. A run is ARRANGEMENT:CLIPS[:JOBS]:

  batch      warp264 batch: one process, whose jobs are threads with GPU queues of their own
  one-queue  the same, with all streams on one of the GPU's work queues
  workers    warp264 batch with the device named JOBS times: long-lived processes, one job each
  processes  one warp264 for each clip, JOBS at once
  pipes      JOBS FFmpegs that decode on the CPU, and pipe their frames to one warp264 batch
  x264       one FFmpeg with x264 medium on one thread for each clip, JOBS at once

JOBS is by default the program's own choice for batch and one-queue, one a core for x264, and else 8. Times are of
whole processes. Outputs go to the temporary folder: point TMPDIR at a memory-backed one to leave the disk out.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import harness
from footprint import gpu_readings
from harness import FFMPEG, BenchError, Json, Word, cpu_seconds, run

CUTS = 4
USUAL_JOBS = 8


def each(jobs: int, work: Callable[[Path], object], paths: Iterable[Path]) -> None:
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(work, paths))


def make_cuts(footage: Path, folder: Path, args: argparse.Namespace) -> list[Path]:
    def cut(path: Path) -> None:
        start = int(path.stem) * args.seconds / (CUTS - 1)
        source = ("-stream_loop", -1, "-i", footage, "-ss", start, "-t", args.seconds, "-vf", f"scale=-2:{args.height}")
        run(*FFMPEG, *source, "-c:v", "libx264", "-preset", "veryfast", "-crf", 19, "-pix_fmt", "yuv420p", path)

    folder.mkdir(exist_ok=True)
    cuts = [folder.absolute() / f"{number}.mp4" for number in range(CUTS)]
    each(CUTS, cut, (path for path in cuts if not path.exists()))
    return cuts


@dataclass
class Trial:
    """Each arrangement gives further figures, if it has any."""

    args: argparse.Namespace
    clips: list[Path]
    out: Path
    jobs: int | None

    def run_batch(self, inputs: Sequence[Path], *options: Word, **environment: str) -> Json:
        fixed = ("--encoder", "warp", "--preset", self.args.preset, "--json")
        budget = ("--gpu-memory", self.args.gpu_memory) if self.args.gpu_memory else ()
        words = map(str, (self.args.warp264.absolute(), "batch", *inputs, "--out", self.out, *fixed, *budget, *options))
        with subprocess.Popen(list(words), stdout=subprocess.PIPE, env=os.environ | environment) as program:
            assert program.stdout
            reports = [json.loads(line) for line in program.stdout]
            _, status, usage = os.wait4(program.pid, 0)
        if status != 0:
            raise BenchError("warp264 batch failed")
        stages = defaultdict(list)
        for report in reports:
            for stage in [{"stage": "whole", "seconds": report["seconds"]}, *report["stages"]]:
                stages[stage["stage"]].append(stage["seconds"])
        medians = {stage: round(statistics.median(times), 3) for stage, times in stages.items()}
        return {"host_mib": round(usage.ru_maxrss / 1024), "median_stage_seconds": medians}

    def batch(self, **environment: str) -> Json:
        jobs = ("--jobs", self.jobs) if self.jobs else ()
        return self.run_batch([self.clips[0].parent], "--device", self.args.device, *jobs, **environment)

    def one_queue(self) -> Json:
        return self.batch(CUDA_DEVICE_MAX_CONNECTIONS="1")

    def workers(self) -> Json:
        devices = ",".join([self.args.device] * (self.jobs or USUAL_JOBS))
        return self.run_batch([self.clips[0].parent], "--device", devices, "--jobs", 1)

    def processes(self) -> Json:
        each(self.jobs or USUAL_JOBS, lambda clip: harness.warp264(self.args, clip, self.out / clip.name), self.clips)
        return {}

    def pipes(self) -> Json:
        def produce(pipe: Path) -> None:
            run(*FFMPEG, "-i", pipe.with_suffix(".mp4"), "-c:v", "rawvideo", "-c:a", "copy", "-f", "nut", pipe)

        jobs = self.jobs or USUAL_JOBS
        pipes = [clip.with_suffix(".nut") for clip in self.clips]
        for pipe in pipes:
            os.mkfifo(pipe)
        with ThreadPoolExecutor(1) as beside:
            producers = beside.submit(each, jobs, produce, pipes)
            figures = self.run_batch(pipes, "--device", self.args.device, "--jobs", jobs)
            producers.result()
        return figures

    def x264(self) -> Json:
        def convert(clip: Path) -> None:
            encoder = ("-c:v", "libx264", "-threads", 1, "-preset", "medium", "-c:a", "copy")
            run(*FFMPEG, "-threads", 1, "-i", clip, *encoder, self.out / clip.name)

        each(self.jobs or len(os.sched_getaffinity(0)), convert, self.clips)
        return {}


ARRANGEMENTS: dict[str, Callable[[Trial], Json]] = {
    "batch": Trial.batch,
    "one-queue": Trial.one_queue,
    "workers": Trial.workers,
    "processes": Trial.processes,
    "pipes": Trial.pipes,
    "x264": Trial.x264,
}


@dataclass(frozen=True)
class Run:
    arrangement: str
    clips: int
    jobs: int | None = None


def parse_run(text: str) -> Run:
    arrangement, *numbers = text.split(":")
    if arrangement not in ARRANGEMENTS or len(numbers) not in (1, 2):
        raise argparse.ArgumentTypeError(f"must be ARRANGEMENT:CLIPS[:JOBS], with one of {', '.join(ARRANGEMENTS)}")
    return Run(arrangement, *map(harness.positive, numbers))


def measure(wanted: Run, cuts: list[Path], frames_a_clip: int, args: argparse.Namespace) -> Json:
    with tempfile.TemporaryDirectory(dir=cuts[0].parent) as links, tempfile.TemporaryDirectory() as out:
        clips = [Path(links, f"{number:06}.mp4") for number in range(wanted.clips)]
        for number, clip in enumerate(clips):
            clip.hardlink_to(cuts[number % CUTS])
        with gpu_readings(args.device) as readings:
            start, cpu_start = time.perf_counter(), cpu_seconds()
            figures = ARRANGEMENTS[wanted.arrangement](Trial(args, clips, Path(out), wanted.jobs))
            seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu_start
        size = sum(Path(out, clip.name).stat().st_size for clip in clips)
    result = {
        **vars(wanted),
        "seconds": round(seconds, 2),
        "fps": round(frames_a_clip * len(clips) / seconds, 1),
        "cores": round(cpu / seconds, 1),
        "kb_a_clip": round(size / len(clips) / 1000),
        "gpu_mib": max(readings) - readings[0] if readings else 0,
        **figures,
    }
    harness.note(json.dumps(result))
    return result


def benchmark(args: argparse.Namespace) -> Json:
    footage = harness.find_clips(args.clips)[0]
    with tempfile.TemporaryDirectory() as folder:
        cuts = make_cuts(footage.path, args.cache or Path(folder), args)
        frames_a_clip = len(harness.packet_sizes(cuts[0]))
        runs = [measure(wanted, cuts, frames_a_clip, args) for wanted in args.runs]
    columns = ["arrangement", "clips", "jobs", "seconds", "fps", "cores", "kb_a_clip", "host_mib", "gpu_mib"]
    rows = [[footage.name, *(str(result.get(column) or "") for column in columns)] for result in runs]
    harness.print_table([["footage", *columns], *rows])
    return {"ffmpeg": harness.ffmpeg_version(), "preset": args.preset, "frames_a_clip": frames_a_clip, "runs": runs}


def make_parser() -> argparse.ArgumentParser:
    parser = harness.make_parser(__doc__)
    parser.set_defaults(device="cuda")
    add, usual = parser.add_argument, ["batch:100", "batch:1000", "x264:32"]
    add("--runs", type=parse_run, nargs="+", default=list(map(parse_run, usual)), help=f"default: {' '.join(usual)}")
    add("--seconds", type=float, default=5, help="of each clip (default: 5)")
    add("--height", type=harness.positive, default=720, help="of the clips (default: 720)")
    add("--gpu-memory", metavar="SIZE", help="passed on to warp264 batch")
    add("--cache", type=Path, metavar="DIR", help="keep the cut clips here, and use those that it holds")
    return parser


if __name__ == "__main__":
    harness.main(make_parser(), benchmark)
