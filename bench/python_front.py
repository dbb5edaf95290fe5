#!/usr/bin/env python3
"""Encodes through the Python package, for wide.py to time. Further options are warp264's, as --name or --name=value."""

import argparse
from pathlib import Path
from typing import Any

import warp264

FPS = 30
AUDIO_RATE = 48000


def keywords_of(words: list[str]) -> dict[str, Any]:
    pairs = (word.removeprefix("--").partition("=") for word in words)
    return {name.replace("-", "_"): value or True for name, _, value in pairs}


def write_frames(args: argparse.Namespace, options: dict[str, Any]) -> None:
    import numpy  # Importing it takes time that `transcode` does not need.

    width, height, loops = args.raw
    frames = numpy.fromfile(args.input, numpy.uint8).reshape(-1, height * 3 // 2, width)
    noise = None
    if "audio_codec" in options:
        noise = numpy.random.default_rng(1).uniform(-0.1, 0.1, (len(frames) * AUDIO_RATE // FPS, 2))
        options["audio_rate"] = AUDIO_RATE
    with warp264.Writer(args.output, FPS, pixel_format="nv12", layout="THW", **options) as writer:
        for _ in range(loops):
            writer.write(frames)
            if noise is not None:
                writer.write_audio(noise)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--raw", type=int, nargs=3, metavar=("W", "H", "LOOPS"), help="NV12 frames, for a Writer")
    arguments, others = parser.parse_known_args()
    if arguments.raw:
        write_frames(arguments, keywords_of(others))
    else:
        warp264.transcode(arguments.input, arguments.output, **keywords_of(others))
