#!/usr/bin/env python3
"""All the headline figures in one run, each beside its target, and the chart of speed against compression.

The first input is a short 1080p clip with sound, which is repeated to each length. BD-rates are taken on the others, if
there are any. Times are of whole processes. Files go to the temporary folder: point TMPDIR at a memory-backed one.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import harness
import plot
import speed
from harness import FFMPEG, PRESETS, Clip, Json, Word, run

BITRATE = 4_000_000  # at 1080p; other sizes get as much for each pixel
X264_SHARES = {"veryfast": 1.0, "medium": 1.0, "veryslow": 0.1}  # of the clip that each job encodes


@dataclass
class Card:
    """Each part gives figures by name."""

    args: argparse.Namespace
    clip: Clip
    scratch: Path

    def repeated(self, source: Path, loops: int) -> Path:
        path = self.scratch / f"{source.stem}-{loops}.mp4"
        if not path.exists():
            run(*FFMPEG, "-stream_loop", loops - 1, "-i", source, "-c", "copy", path)
        return path

    def transcode(self, source: Path, preset: str = "medium", bitrate: int = BITRATE) -> Json:
        output = self.scratch / "out.mp4"
        output.unlink(missing_ok=True)
        command = harness.warp264_command(self.args, source, output, "--preset", preset, "--bitrate", bitrate)
        text, seconds, cores = harness.run_timed(*command)
        report = json.loads(text)
        pixel_rate = report["frames"] * report["width"] * report["height"] / seconds
        return {"fps": report["frames"] / seconds, "seconds": seconds, "cores": cores, "pixel_rate": pixel_rate}

    def program(self, name: str) -> list[Word]:
        return [self.args.warp264.absolute().with_name(name), *(["--cpu"] if self.args.device == "cpu" else [])]

    def script(self, name: str, *options: Word) -> Json:
        result = self.scratch / "result.json"
        ours = ("--warp264", self.args.warp264, "--device", self.args.device, "--json", result)
        run(sys.executable, Path(__file__).with_name(name), *options, *ours)
        figures: Json = json.loads(result.read_text())
        return figures

    def file(self) -> Json:
        long = self.repeated(self.clip.path, self.args.loops)
        text, seconds, _ = harness.run_timed(*self.program("warp264_decoder_speed"), long)
        return {
            "decoding": json.loads(text)["frames"] / seconds,
            **{preset: self.transcode(long, preset) for preset in PRESETS},
        }

    def x264(self) -> Json:
        frames, jobs = len(harness.packet_sizes(self.clip.path)), len(os.sched_getaffinity(0))
        peers = {
            name: speed.Peer(name, str(BITRATE), max(round(frames * share), 1)) for name, share in X264_SHARES.items()
        }
        return {name: peer.time(self.clip, self.scratch, jobs, threads=1) for name, peer in peers.items()}

    def alone(self) -> Json:
        frames = len(harness.packet_sizes(self.clip.path)) * max(self.args.loops // 4, 1)
        options = ("--frames", frames, "--rate", f"{BITRATE / 1e6}M", "--preset", *PRESETS)
        lines = run(*self.program("warp264_encoder_speed"), self.clip.path, *options).stdout.splitlines()
        return {result["preset"]: result["fps"] for result in map(json.loads, lines)}

    def sizes(self) -> Json:
        figures = {}
        for name, scale in (("360p", 1 / 3), ("2160p", 2)):
            source = self.scratch / f"{name}.mp4"
            picture = ("-vf", f"scale=-2:trunc(ih*{scale}/2+0.5)*2", "-b:v", round(2.5 * BITRATE * scale**2))
            run(*FFMPEG, "-i", self.clip.path, *picture, "-preset", "veryfast", "-g", 60, "-c:a", "copy", source)
            long = self.repeated(source, max(round(self.args.loops / max(scale**2, 1)), 1))
            figures[name] = self.transcode(long, bitrate=round(BITRATE * scale**2))
            long.unlink()
        return figures

    def batch(self) -> Json:
        runs = (f"batch:{self.args.batch_clips}", f"x264:{len(os.sched_getaffinity(0))}")
        return {
            result["arrangement"]: result
            for result in self.script("batch.py", self.clip.path, "--height", self.args.batch_height, "--runs", *runs)[
                "runs"
            ]
        }

    def short(self) -> Json:
        source = self.scratch / "short.mp4"
        run(*FFMPEG, "-i", self.clip.path, "-t", 5, "-c", "copy", source)
        return {"seconds": statistics.median(self.transcode(source)["seconds"] for _ in range(3))}

    def bytes(self) -> Json:
        """Whether the device and the CPU make the same file of the clip's first second."""
        files = [self.scratch / f"{device}.mp4" for device in ("own", "cpu")]
        for path, device in zip(files, (self.args.device, "cpu"), strict=True):
            run(self.args.warp264.absolute(), self.clip.path, path, "--encoder", "warp", "--device", device, "--end", 1)
        return {"equal": files[0].read_bytes() == files[1].read_bytes()}

    def bits(self) -> Json:
        if len(self.args.clips) == 1:
            return {}
        cache = ("--cache", *self.args.cache) if self.args.cache else ()
        encoders = ("--preset", *PRESETS, "--x264", *X264_SHARES)
        return self.script("bdrate.py", *self.args.clips[1:], "--metrics", "psnr", "ssim", *encoders, *cache)


PARTS = ("file", "x264", "alone", "sizes", "batch", "short", "bytes", "bits")

# What is measured, its target, the parts that it needs, and its cell.
ROWS: tuple[tuple[str, str, tuple[str, ...], Callable[..., str]], ...] = (
    ("One file, medium", "", ("file",), lambda f: f"{f['medium']['fps']:,.0f} fps"),
    ("  against x264 medium", "30x", ("file", "x264"), lambda f, x: f"{f['medium']['fps'] / x['medium']:.1f}x"),
    ("  cores busy", "under 2.5", ("file",), lambda f: f"{f['medium']['cores']:.1f}"),
    ("One file, fast", "", ("file",), lambda f: f"{f['fast']['fps']:,.0f} fps"),
    ("  against decoding alone", "90%", ("file",), lambda f: f"{f['fast']['fps'] / f['decoding']:.0%}"),
    ("One file, slow", "1,000 fps", ("file",), lambda f: f"{f['slow']['fps']:,.0f} fps"),
    ("The encoder alone, medium", "4,000 fps", ("alone",), lambda a: f"{a['medium']:,} fps"),
    ("The encoder alone, fast", "7,000 fps", ("alone",), lambda a: f"{a['fast']:,} fps"),
    (
        "Pixel rate at 360p",
        "70%",
        ("file", "sizes"),
        lambda f, s: f"{s['360p']['pixel_rate'] / f['medium']['pixel_rate']:.0%}",
    ),
    (
        "Pixel rate at 2160p",
        "70%",
        ("file", "sizes"),
        lambda f, s: f"{s['2160p']['pixel_rate'] / f['medium']['pixel_rate']:.0%}",
    ),
    ("A batch against x264 medium", "20x", ("batch",), lambda b: f"{b['batch']['fps'] / b['x264']['fps']:.1f}x"),
    ("A clip of 5 s", "0.7 s", ("short",), lambda s: f"{s['seconds']:.2f} s"),
    ("The CPU gives the same bytes", "yes", ("bytes",), lambda b: "yes" if b["equal"] else "NO"),
    (
        "PSNR BD-rate against x264 medium",
        "-5%",
        ("bits",),
        lambda b: f"{b['means']['all']['medium']['psnr vs medium']:+.1f}%",
    ),
    (
        "SSIM BD-rate against x264 medium",
        "-5%",
        ("bits",),
        lambda b: f"{b['means']['all']['medium']['ssim vs medium']:+.1f}%",
    ),
)


def benchmark(args: argparse.Namespace) -> Json:
    results: Json = {}
    with tempfile.TemporaryDirectory() as scratch:
        card = Card(args, harness.probe_clip(args.clips[0].absolute()), Path(scratch))
        for part in args.parts:
            harness.note(f"measuring: {part}")
            results[part] = getattr(card, part)()
            if args.json:
                harness.write_json(args.json, results)
    rows = [
        [name, cell(*(results[part] for part in parts)), target]
        for name, target, parts, cell in ROWS
        if all(results.get(part) for part in parts)
    ]
    harness.print_table([[card.clip.name, "Measured", "Target"], *rows])
    if args.chart:
        if not all(results.get(part) for part in ("file", "x264", "bits")):
            raise harness.BenchError("the chart needs the parts file, x264 and bits, and clips for the last")
        plot.write_svg(args.chart, plot.draw_tradeoff(results))
    return results


if __name__ == "__main__":
    parser = harness.make_parser(__doc__)
    parser.set_defaults(device="cuda")
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--loops", type=harness.positive, default=120, help="of the first input in the long file (default: 120)")
    add("--batch-clips", type=harness.positive, default=1000, metavar="N", help="default: 1000")
    add("--batch-height", type=harness.positive, default=720, metavar="N", help="default: 720")
    add("--cache", nargs="+", type=Path, metavar="FILE", help="x264's points, as for bdrate.py")
    add("--chart", type=Path, metavar="SVG", help="draw speed against compression here")
    harness.main(parser, benchmark)
