#!/usr/bin/env python3
"""Frames a second of many kinds of input and of every feature, through every front, on a short and a long video.

Each kind is by default 2 s at 1080p, generated or made of the clip, and the long video repeats it. Times are of whole
processes, so the short one shows the fixed costs. A front that is not built, or for Python not installed, is left out.
"""

import argparse
import tempfile
from pathlib import Path

import harness
from fronts import ALL, OF_FILES, WITH_FILTERS, Feature, Fronts
from harness import FFMPEG, BenchError, Json, Word, run

X264 = "-c:v libx264 -preset veryfast -crf 20"
HLG = "-pix_fmt yuv420p10 -color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc"
# A generator or else the clip, its filters, and its encoder.
KINDS = {
    "plain": ("", "scale={size}", X264),
    "noise": ("color=gray:s={size}:r=30", "noise=alls=20:allf=t", "-c:v libx264 -preset veryfast -crf 32"),
    "still screen": ("smptehdbars=s={size}:r=30", "null", X264),
    "portrait": ("", "scale={size},transpose", X264),
    "HEVC": ("", "scale={size}", "-c:v libx265 -preset ultrafast -crf 22"),
    "HDR": ("", "scale={size}", "-c:v libx265 -preset ultrafast -crf 22 " + HLG),
    "AV1": ("", "scale={size}", "-c:v libsvtav1 -preset 11 -crf 32"),
}
# For the plain kind, with the fronts that offer them.
FEATURES = {
    "fast": Feature("--preset=fast", nvenc="-cq 23 -preset p1"),
    "slow": Feature("--preset=slow", nvenc="-cq 23 -preset p7"),
    "CRF 12": Feature("--crf=12", nvenc="-cq 12"),
    "CRF 40": Feature("--crf=40", nvenc="-cq 40"),
    "GOPs of 15": Feature("--keyint=15", nvenc="-cq 23 -g 15"),
    "intra only": Feature("--keyint=1", nvenc="-cq 23 -g 0 -bf 0"),
    "no B-frames": Feature("--bframes=0", nvenc="-cq 23 -bf 0"),
    "baseline": Feature("--profile=baseline", nvenc="-cq 23 -profile:v baseline -bf 0"),
    "bitrate": Feature("--bitrate=4M", nvenc="-b:v 4M"),
    "capped CRF": Feature("--maxrate=4M --bufsize=8M", nvenc="-cq 23 -maxrate 4M -bufsize 8M"),
    "CBR": Feature("--bitrate=4M --cbr", nvenc="-b:v 4M -rc cbr"),
    "low delay": Feature(
        "--bitrate=4M --cbr --low-delay", ("Writer", "C", "h264_nvenc"), "-b:v 4M -rc cbr -tune ull -bf 0 -delay 0"
    ),
    "size": Feature("--size={bytes}", OF_FILES),
    "MKV": Feature("--format=mkv", (*WITH_FILTERS, "h264_nvenc"), "-cq 23 -f matroska"),
    "geometry": Feature("--crop=6,2,{w_less},{h_less} --rotate=3 --flip=both --scale={h}x --pad=4:3", WITH_FILTERS),
    "black bars": Feature("--crop=auto", OF_FILES),
    "colour": Feature("--contrast=1.2 --gamma=1.1 --lut={files}/warm.cube", WITH_FILTERS),
    "warps": Feature(
        "--perspective=20,10,{w_less},0,0,{h},{w},{h_less} --cylinder=90 --mesh={files}/wave.mesh", WITH_FILTERS
    ),
    "delogo": Feature("--delogo=16,16,{logo_w},{logo_h}", WITH_FILTERS),
    "restoration": Feature("--deblock --dering --denoise --deband --sharpen", WITH_FILTERS),
    "deinterlace": Feature("--deinterlace", OF_FILES),
    "interpolate": Feature("--fps=60 --interpolate", OF_FILES),
    "watermark, text": Feature("--watermark={files}/logo.png --watermark-size=10% --text=Title", WITH_FILTERS),
    "subtitles": Feature("--burn-subtitles={files}/song.ass --subtitles={files}/talk.srt", OF_FILES),
    "audio": Feature("--audio={files}/noise.wav --audio-codec=aac --volume=0.5", WITH_FILTERS),
    "loudness": Feature("--audio={files}/noise.wav --loudness=-23", OF_FILES),
}


def make_kind(name: str, clip: Path, folder: Path, args: argparse.Namespace) -> Path:
    generator, filters, encoder = (part.format(size=args.size) for part in KINDS[name])
    path = folder / f"{name}.mp4"
    if not path.exists():
        source: tuple[Word, ...] = ("-f", "lavfi", "-i", generator) if generator else ("-stream_loop", -1, "-i", clip)
        picture = (
            "-an",
            "-vf",
            f"{filters},setsar=1,format=yuv420p,setpts=N/30/TB",
            "-r",
            30,
            "-frames:v",
            args.frames,
        )
        run(*FFMPEG, *source, *picture, *encoder.split(), path)
    return path


def time_row(args: argparse.Namespace, name: str, fronts: Fronts, feature: Feature) -> Json:
    chosen = (front for front in fronts.available() if front in args.fronts and front in feature.fronts)
    row = {front: [fronts.time(front, feature, loops) for loops in args.loops] for front in chosen}
    harness.note(f"{name}: {row}")
    return row


def print_rows(title: str, heading: list[str], rows: Json) -> None:
    def cells(row: Json) -> list[str]:
        return [" / ".join(f"{speed:,.0f}" for speed in row.get(front, [])) for front in heading]

    harness.print_table([[title, *heading], *([name, *cells(row)] for name, row in rows.items())])


def benchmark(args: argparse.Namespace) -> Json:
    clip = harness.find_clips(args.clips)[0]
    kinds: Json = {}
    features: Json = {}
    with tempfile.TemporaryDirectory() as made:
        folder = (args.cache or Path(made)).absolute()
        folder.mkdir(exist_ok=True)
        for kind in args.kinds:
            with tempfile.TemporaryDirectory() as scratch:
                fronts = Fronts(args, make_kind(kind, clip.path, folder, args), Path(scratch))
                offers = OF_FILES if kind == "HDR" else ALL  # The others take 8 bits.
                kinds[kind] = time_row(args, kind, fronts, Feature("", offers, "-cq 23"))
                if kind == "plain":
                    features = {name: time_row(args, name, fronts, FEATURES[name]) for name in args.features}
    if not (heading := [front for front in ALL if any(front in row for row in kinds.values())]):
        raise BenchError("none of these fronts is there")
    print_rows(clip.name, heading, kinds)
    print_rows("feature", heading, features)
    return {"loops": args.loops, "kinds": kinds, "features": features}


if __name__ == "__main__":
    parser = harness.make_parser(__doc__)
    parser.set_defaults(device="cuda")
    add = parser.add_argument
    add("--kinds", nargs="+", choices=KINDS, default=list(KINDS), help="default: all")
    add("--fronts", nargs="+", choices=ALL, default=ALL, help="default: all")
    add("--features", nargs="*", choices=FEATURES, default=list(FEATURES), help="default: all")
    add("--size", default="1920x1080", metavar="WxH", help="of the kinds (default: 1920x1080)")
    add("--frames", type=harness.positive, default=60, help="of the kinds (default: 60)")
    add("--loops", type=harness.positive, nargs="+", default=[1, 20], help="of a kind in each video (default: 1 20)")
    add("--cache", type=Path, metavar="DIR", help="keep the kinds here, and use those that it holds")
    harness.main(parser, benchmark)
