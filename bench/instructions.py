#!/usr/bin/env python3
"""Warp instructions for each macroblock, by stage, and how near they come to what the GPU can issue.

Nsight Compute counts them while the encoder alone runs on the clip, and a second run without it gives the speed. The
wavefront's are told apart by the functions that they were inlined from. It needs ncu, cuobjdump and nvdisasm, and
a clip that is under way all at once: at 1080p, up to 300 frames.
"""

import argparse
import csv
import functools
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import BenchError, Json, Word, run

SOURCES = Path(__file__).resolve().parents[1] / "src"
HOLD_SECONDS = 2
SCHEDULERS = 4  # on each multiprocessor
WAITING = "waiting"  # Under the profiler, warps wait far more than they otherwise do, so this is left out of the sum.

# An instruction belongs to the first of these stages that has one of its functions.
STEPS = {
    WAITING: ("close_up", "insist", "relax", "idle", "poll_team", "prepare_round"),
    "skip": ("begin_macroblock",),
    "search": ("search_unsplit", "search_split"),
    "inter residual": ("try_inter_option",),
    "intra": ("try_whole_intra", "try_intra_size"),
    "deblock and interpolate": ("filter_macroblock",),
    "store, park and hand on": ("work", "hand_on"),
}
KERNELS = {
    "import": ("Import",),
    "lookahead: motion": ("Motion",),
    "lookahead: temporal filter": ("TemporalFilter",),
    "binarise": ("Binarise", "PlaceBins"),
    "arithmetic coding": ("Contexts", "CodePieces"),
    "lookahead: the rest": ("",),
}


@functools.cache
def functions_by_line(path: str) -> list[str]:
    source = SOURCES / path.rpartition("src/")[2]
    names = [""]
    for line in source.read_text().splitlines() if source.is_file() else ():
        found = re.search(r"WARP_(?:FN|LARGE)[^(]*?(\w+)\(", line)
        names.append(found[1] if found else names[-1])
    return names


def wavefront_stages(program: Path, architecture: str, scratch: Path) -> Iterator[str]:
    """One for each instruction, in order."""
    run("cuobjdump", "-xelf", architecture, program, cwd=scratch)
    cubin = next(path for path in scratch.glob("*.cubin") if b"WavefrontKernel" in path.read_bytes())
    listing = run("nvdisasm", "-gi", "-c", cubin).stdout
    code = next(part for part in listing.split("\n.text.")[1:] if "WavefrontKernel" in part.partition("\n")[0])
    stage = WAITING
    for before in re.split(r"\n\s+/\*[0-9a-f]{4,}\*/", code)[:-1]:
        if places := re.findall(r'"([^"]+)", line (\d+)', before):
            names = {name for path, line in places for name in functions_by_line(path)[int(line) :][:1]}
            stage = next((stage for stage, functions in STEPS.items() if names.intersection(functions)), WAITING)
        yield stage


def profile(kernel: str, *words: Word) -> str:
    return run("ncu", "--clock-control", "none", "--cache-control", "none", "-k", f"regex:{kernel}", *words).stdout


def count_wavefront(command: list[Word], stages: list[str], report: Path) -> Counter[str]:
    profile("run_teams", "-c", 1, "--section", "SourceCounters", "-o", report, *command, "--hold", HOLD_SECONDS)
    listing = run("ncu", "-i", report, "--page", "source", "--csv").stdout.splitlines()
    rows = list(csv.DictReader(listing[1:]))
    if len(rows) != len(stages):
        raise BenchError("the profile does not match the program's code")
    totals: Counter[str] = Counter()
    for stage, row in zip(stages, rows, strict=True):
        totals[stage] += int(row["Instructions Executed"])
    return totals


def count_other_kernels(command: list[Word]) -> Counter[str]:
    options = ("--metrics", "smsp__inst_executed.sum", "--csv", "--print-kernel-base", "demangled")
    lines = profile("run_warps", *options, *command).splitlines()
    totals: Counter[str] = Counter()
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        stage = next(stage for stage, words in KERNELS.items() if any(word in row["Kernel Name"] for word in words))
        totals[stage] += int(row["Metric Value"].replace(",", ""))
    return totals


def benchmark(args: argparse.Namespace) -> Json:
    clip = harness.find_clips(args.clips)[0]
    program = args.warp264.absolute().with_name("warp264_encoder_speed")
    frames = len(harness.packet_sizes(clip.path))
    command: list[Word] = [program, clip.path, "--preset", args.preset, "--rate", args.crf, "--frames"]
    query = ("--id=0", "--query-gpu=compute_cap,clocks.max.sm", "--format=csv,noheader,nounits")
    capability, megahertz = run("nvidia-smi", *query).stdout.split(",")
    speed = json.loads(run(*command, 30 * frames).stdout)
    with tempfile.TemporaryDirectory() as name:
        report = Path(name, "profile.ncu-rep")
        stages = list(wavefront_stages(program, f"sm_{capability.replace('.', '')}", Path(name)))
        counts = count_wavefront([*command, frames], stages, report)
    harness.note(f"the wavefront in all: {dict(counts)}")
    counts = count_other_kernels([*command, frames]) + counts
    macroblocks = -(-clip.width // 16) * -(-clip.height // 16)
    each = {stage: round(count / frames / macroblocks) for stage, count in counts.items() if stage != WAITING}
    total = sum(each.values())
    issued = total * macroblocks * speed["fps"] / (speed["processors"] * 1e6 * float(megahertz))
    harness.print_table(
        [[clip.name, "instructions"], *([stage, f"{n:,}"] for stage, n in [*each.items(), ("all", total)])]
    )
    print(f"\nAt {speed['fps']:,} fps, a multiprocessor issues {issued:.2f} of them a cycle, of {SCHEDULERS} at most.")
    return {"instructions": each, "speed": speed, "issued_a_cycle": issued}


if __name__ == "__main__":
    parser = harness.make_parser(__doc__)
    parser.add_argument("--crf", type=float, default=25, help="default: 25")
    harness.main(parser, benchmark)
