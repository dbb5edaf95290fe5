"""The command line: builds the inputs of a suite and runs a transcoder on them."""

from __future__ import annotations

import argparse
import filecmp
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from judge import Outcome, Want, faults

Builder = Callable[[Path, Want], None]

SALVAGED_STATUS = 3
WARNING = re.compile(r"warn|damag|corrupt|truncat|incomplete", re.IGNORECASE)


@dataclass(frozen=True)
class Case:
    name: str
    source: str  # these two names are passed to the transcoder as they stand
    output: str
    want: Want
    build: Builder

    def input_path(self, folder: Path) -> Path:
        return folder / "in" / self.name / self.source


@dataclass
class Suite:
    cases: list[Case] = field(default_factory=list)

    def case(self, source: str, want: Want = Want(), output: str = "out.mp4") -> Callable[[Builder], Builder]:
        """Register the decorated function as the builder of one input."""

        def register(build: Builder) -> Builder:
            self.cases.append(Case(build.__name__, source, output, want, build))
            return build

        return register


def make(case: Case, folder: Path) -> None:
    """Build one input. Builders may leave scratch files beside it."""
    target = case.input_path(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, case.source)
        case.build(path, case.want)
        shutil.move(path, target)


def _transcode(words: list[str], work: Path, timeout: float) -> tuple[int | None, str]:
    """The exit status (None if time ran out) and all that was printed."""
    with subprocess.Popen(
        words,
        cwd=work,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            printed = process.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None, process.communicate()[0]
        return process.returncode, printed


def check(case: Case, folder: Path, command: Sequence[str], timeout: float) -> list[str]:
    """Run the transcoder on a copy of one input and list what went wrong."""
    original, work = case.input_path(folder), folder / "out" / case.name
    if not original.exists():
        make(case, folder)
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    source, output = work / case.source, work / case.output
    shutil.copyfile(original, source)

    names = {"{in}": case.source, "{out}": case.output}
    words = [re.sub(r"\{in\}|\{out\}", lambda m: names[m[0]], word) for word in command]
    status, printed = _transcode(words, work, timeout)
    work.with_suffix(".log").write_text(printed)
    if status is None:
        return [f"still running after {timeout:g} s"]
    if status < 0 or status - 128 in (signal.SIGABRT, signal.SIGSEGV):  # directly or in a shell
        return [f"crashed (status {status})"]
    if not source.exists() or not filecmp.cmp(original, source, shallow=False):
        return ["the input was changed or removed"]

    outcome = {0: Outcome.CONVERTED, SALVAGED_STATUS: Outcome.SALVAGED}.get(status, Outcome.REFUSED)
    found = []
    if outcome not in case.want.outcomes:
        right = " or ".join(o.name.lower() for o in case.want.outcomes)
        found.append(f"exit status {status}, but the input should be {right}")
        if outcome is Outcome.REFUSED or case.want.outcomes == (Outcome.REFUSED,):
            return found
    if outcome is Outcome.SALVAGED and not WARNING.search(printed):
        found.append("no warning was printed")
    allowed = {source} if outcome is Outcome.REFUSED else {source, output}
    found += [f"{path.name} was left behind" for path in work.iterdir() if path not in allowed]
    if outcome is Outcome.REFUSED:
        return found if source.name in printed else [*found, "no message names the file"]
    if not output.exists():
        return [*found, "no output was written"]
    return found + faults(original, output, case.want)


def _anchored(command: list[str]) -> list[str]:
    """Make paths in the command absolute, since it runs in another folder."""
    return [str(Path(word).absolute()) if Path(word).is_file() else word for word in command]


def main(suite: Suite, description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("make", "check"))
    parser.add_argument("folder", metavar="DIR", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", metavar="REGEX", default="", help="only cases whose name matches")
    parser.add_argument("--jobs", type=int, default=2, help="cases run at once (default 2)")
    parser.add_argument("--timeout", type=float, default=30, help="seconds a case (default 30)")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args, command = parser.parse_args(words[:split]), _anchored(words[split + 1 :])
    cases = [case for case in suite.cases if re.search(args.only, case.name)]
    if not cases:
        parser.error("no case matches --only")

    with ThreadPoolExecutor(args.jobs) as pool:
        if args.action == "make":
            list(pool.map(lambda case: make(case, args.folder), cases))
            print(f"{len(cases)} inputs are in {args.folder / 'in'}")
            return 0
        if not all(any(mark in word for word in command) for mark in ("{in}", "{out}")):
            parser.error("check needs -- COMMAND, with {in} and {out} in it")
        if not shutil.which(command[0]):
            parser.error(f"cannot run {command[0]}")
        right = 0
        results = pool.map(lambda case: check(case, args.folder, command, args.timeout), cases)
        for case, found in zip(cases, results, strict=False):
            line = f"WRONG {case.name}: {'; '.join(found)}" if found else f"right {case.name}"
            print(line, flush=True)
            right += not found
    print(f"{right} of {len(cases)} cases right")
    return 0 if right == len(cases) else 1
