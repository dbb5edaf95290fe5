"""The ways in which users call warp264, each as a whole process that encodes a video some number of times over."""

import argparse
import importlib.util
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import filter_material
import harness
import overlay_material
from harness import FFMPEG, Word, run

BATCH_COPIES = 4
BYTES_A_FRAME = 16_000
OF_FILES = ("command line", "batch", "transcode")
WITH_FILTERS = (*OF_FILES, "Writer")
ALL = (*WITH_FILTERS, "C", "h264_nvenc")


@dataclass(frozen=True)
class Feature:
    options: str  # as --name=value, with the fields that `Fronts.words` fills
    fronts: tuple[str, ...] = ALL
    nvenc: str = ""  # FFmpeg's words for the same


class Fronts:
    def __init__(self, args: argparse.Namespace, short: Path, scratch: Path) -> None:
        self.args, self.short, self.scratch = args, harness.probe_clip(short), scratch
        self.program = args.warp264.absolute()
        self.on_device = ("--encoder=warp", f"--device={args.device}")

    def file(self, loops: int) -> Path:
        path = self.scratch / f"{loops}.mp4"
        if not path.exists():
            run(*FFMPEG, "-stream_loop", loops - 1, "-i", self.short.path, "-c", "copy", path)
        return path

    def raw(self) -> Path:
        path = self.scratch / "frames.nv12"
        if not path.exists():
            run(*FFMPEG, "-i", self.short.path, "-pix_fmt", "nv12", "-f", "rawvideo", path)
        return path

    def side_files(self, loops: int) -> Path:
        folder = self.scratch / f"files-{loops}"
        if not folder.exists():
            folder.mkdir()
            seconds = float(self.args.frames * loops / self.short.frame_rate)
            filter_material.write_files(folder)
            overlay_material.write_files(folder, seconds)
            run(*FFMPEG, "-f", "lavfi", "-i", f"anoisesrc=d={seconds}:c=pink:a=0.2", "-ac", 2, folder / "noise.wav")
        return folder

    def words(self, feature: Feature, loops: int) -> list[str]:
        files = self.side_files(loops) if "{files}" in feature.options else None
        fields = {"files": files, "bytes": BYTES_A_FRAME * self.args.frames * loops}
        return [word.format(**fields, **filter_material.measures(self.short)) for word in feature.options.split()]

    def command_line(self, feature: Feature, loops: int, out: Path) -> list[Word]:
        return [*harness.warp264_command(self.args, self.file(loops), out / "out.mp4", *self.words(feature, loops))]

    def batch(self, feature: Feature, loops: int, out: Path) -> list[Word]:
        for number in range(BATCH_COPIES):
            (out / f"{number}.mp4").hardlink_to(self.file(loops))
        return [self.program, "batch", out, "--out", out / "out", *self.on_device, *self.words(feature, loops)]

    def python(self, source: Path, out: Path, *words: Word) -> list[Word]:
        script = Path(__file__).with_name("python_front.py")
        return [sys.executable, script, source, out / "out.mp4", *self.on_device, *words]

    def transcode(self, feature: Feature, loops: int, out: Path) -> list[Word]:
        return self.python(self.file(loops), out, *self.words(feature, loops))

    def writer(self, feature: Feature, loops: int, out: Path) -> list[Word]:
        words = (word for word in self.words(feature, loops) if not word.startswith("--audio="))  # It makes its own.
        return self.python(self.raw(), out, "--raw", self.short.width, self.short.height, loops, *words)

    def c(self, feature: Feature, loops: int, _: Path) -> list[Word]:
        video = (self.raw(), self.short.width, self.short.height, loops)
        return [self.program.with_name("warp264_api_speed"), *video, self.args.device, *self.words(feature, loops)]

    def nvenc(self, feature: Feature, loops: int, out: Path) -> list[Word]:
        encoder = ("-c:v", "h264_nvenc", "-bf", "7", *feature.nvenc.split())
        return [self.program, "run", "--", *FFMPEG, "-i", self.file(loops), *encoder, out / "out.mp4"]

    def available(self) -> dict[str, Callable[[Feature, int, Path], list[Word]]]:
        has_python = all(importlib.util.find_spec(name) for name in ("numpy", "warp264"))
        return {
            "command line": self.command_line,
            "batch": self.batch,
            **({"transcode": self.transcode, "Writer": self.writer} if has_python else {}),
            **({"C": self.c} if self.program.with_name("warp264_api_speed").exists() else {}),
            **({"h264_nvenc": self.nvenc} if self.args.device != "cpu" else {}),
        }

    def time(self, front: str, feature: Feature, loops: int) -> float:
        """In frames of the input a second."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as out:
            _, seconds, _ = harness.run_timed(*self.available()[front](feature, loops, Path(out)))
        frames: int = self.args.frames * loops * (BATCH_COPIES if front == "batch" else 1)
        return round(frames / seconds, 1)
