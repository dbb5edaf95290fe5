#!/usr/bin/env python3
"""Frames a second of each filter alone, beside FFmpeg's filters on the CPU and with CUDA.

Neither side decodes or encodes meanwhile: a few frames of the clip go round in the memory of the device that filters
them. The figures count the frames that come out. The digest of our first frames is the same on every device.
"""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import filter_material
import harness
import overlay_material
from harness import FFMPEG, Json

LOOP = "trim=end_frame=24,{upload}loop=-1:24,setpts=N/30/TB"
TONE_MAP = "zscale=t=linear,format=gbrpf32le,zscale=p=709,tonemap=hable,zscale=t=709:m=709:r=tv,format=yuv420p"


@dataclass(frozen=True)
class Row:
    """Files are those of filter_material, and {w} and {h} are the clip's size."""

    name: str
    ours: str
    cpu: str = ""
    cuda: str = ""
    source: str = "sdr"


ROWS = (
    Row("scale to 720p", "--scale 720p", "scale=-2:720:flags=lanczos", "scale_cuda=-2:720:interp_algo=lanczos"),
    Row("scale to 2160p", "--scale 2160p", "scale=-2:2160:flags=lanczos", "scale_cuda=-2:2160:interp_algo=lanczos"),
    Row("crop", "--crop 6,2,{w_less},{h_less}", "crop={w_less}:{h_less}:6:2,copy"),
    Row("pad", "--pad 4:3", "pad=aspect=4/3:x=-1:y=-1"),
    Row("rotate 90", "--rotate 90", "transpose=clock"),
    Row("flip", "--flip horizontal", "hflip"),
    Row(
        "watermark",
        "--watermark logo.png --watermark-position 16,16",
        "null[v];movie=logo.png,format=yuva420p[l];[v][l]overlay=16:16",
        "scale_cuda=format=yuv420p[v];movie=logo.png,format=yuva420p,hwupload_cuda[l];[v][l]overlay_cuda=16:16",
    ),
    Row("text", "--text Preview", "drawtext=text=Preview:fontsize=h/24:fontcolor=white:borderw=3:x=27:y=27"),
    Row("subtitles", "--burn-subtitles talk.srt", "subtitles=talk.srt"),
    Row("karaoke", "--burn-subtitles song.ass", "ass=song.ass"),
    Row("colour", "--contrast 1.2 --gamma 1.1 --saturation 1.3", "eq=contrast=1.2:gamma=1.1:saturation=1.3"),
    Row("LUT", "--lut warm.cube", "lut3d=warm.cube,format=yuv420p"),
    Row("tone mapping", "", TONE_MAP, source="hdr"),
    Row(
        "perspective",
        "--perspective 20,10,{w_less},0,0,{h},{w},{h_less}",
        "perspective=20:10:{w_less}:0:0:{h}:{w}:{h_less}:interpolation=cubic",
    ),
    Row("cylinder", "--cylinder 90", "v360=flat:cylindrical:cubic:ih_fov=90:iv_fov=59:h_fov=115:v_fov=59:w={w}:h={h}"),
    Row("mesh", "--mesh wave.mesh"),
    Row("delogo", "--delogo 16,16,{logo_w},{logo_h}", "delogo=16:16:{logo_w}:{logo_h}"),
    Row("deinterlace", "--deinterlace", "bwdif=send_frame", "yadif_cuda=send_frame"),
    Row("deblock", "--deblock", "deblock=block=8"),
    Row("dering", "--dering"),
    Row("denoise", "--denoise", "hqdn3d"),
    Row("deband", "--deband", "deband"),
    Row("sharpen", "--sharpen", "unsharp"),
    Row("interpolate 30 to 60", "--fps 60 --interpolate", "minterpolate=fps=60"),
    Row("interpolate 30 to 72", "--fps 72 --interpolate"),
)


def filled(text: str, clip: harness.Clip) -> str:
    return text.format(**filter_material.measures(clip))


def time_ours(args: argparse.Namespace, clip: harness.Clip, rows: list[Row], folder: Path) -> list[Json]:
    sets = " + ".join(filled(row.ours, clip) for row in rows).split()
    done = harness.run(args.bench.absolute(), "time", args.device, clip.path, args.frames, *sets, cwd=folder)
    return [json.loads(line) for line in done.stdout.splitlines()]


def time_ffmpeg(clip: harness.Clip, graph: str, upload: str, seconds: float, folder: Path) -> float | None:
    """From its first report of progress to the first one after so many seconds. Nothing if it cannot run."""
    loop = LOOP.format(upload=upload)
    words = [*FFMPEG, "-i", str(clip.path), "-an", "-vf", f"{loop},{filled(graph, clip)}", "-fps_mode", "passthrough"]
    words += ["-progress", "pipe:1", "-stats_period", "0.05", "-f", "null", "-"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, cwd=folder) as process:
        try:
            assert process.stdout
            reports = ((int(line[6:]), time.monotonic()) for line in process.stdout if line.startswith("frame="))
            first = next((report for report in reports if report[0] > 1), None)
            for frames, now in reports:
                if first and now - first[1] >= seconds and frames - first[0] >= 4:
                    return (frames - first[0]) / (now - first[1])
            return None
        finally:
            process.kill()


def measure(args: argparse.Namespace, clip: harness.Clip, rows: list[Row], folder: Path) -> Json:
    results = dict(zip((row.name for row in rows), time_ours(args, clip, rows, folder), strict=True))
    for row in rows if args.peer_seconds > 0 else ():
        for peer, graph, upload in (("cpu", row.cpu, ""), ("cuda", row.cuda, "format=nv12,hwupload_cuda,")):
            if graph:
                fps = results[row.name][f"ffmpeg_{peer}"] = time_ffmpeg(clip, graph, upload, args.peer_seconds, folder)
                harness.note(f"{row.name}, FFmpeg with {peer}: {speed(fps) or 'cannot run'}")
    return results


def speed(fps: float | None) -> str:
    return "" if fps is None else f"{fps:,.{1 if fps < 100 else 0}f}"


def benchmark(args: argparse.Namespace) -> Json:
    results: Json = {}
    with tempfile.TemporaryDirectory() as name:
        filter_material.write_files(Path(name))
        overlay_material.write_files(Path(name), max(args.frames / 30, 3600))
        for source, path in (("sdr", args.clip), ("hdr", args.hdr)):
            rows = [row for row in ROWS if row.source == source and (not args.only or row.name in args.only)]
            if path and rows:
                results |= measure(args, harness.probe_clip(path.absolute()), rows, Path(name))
    if not results:
        raise harness.BenchError("no row is left to measure")
    print(f"{next(iter(results.values()))['device']}, FFmpeg {harness.ffmpeg_version()}")
    lines = [
        [name, *(speed(result.get(key)) for key in ("fps", "ffmpeg_cpu", "ffmpeg_cuda")), result["digest"][:8]]
        for name, result in results.items()
    ]
    harness.print_table([["Filter", "warp264", "FFmpeg, CPU", "FFmpeg, CUDA", "Digest"], *lines])
    return results


if __name__ == "__main__":
    parser = harness.make_filter_parser(__doc__)
    parser.add_argument("clip", type=Path, help="8-bit 4:2:0 video")
    parser.add_argument("--hdr", type=Path, metavar="CLIP", help="10-bit PQ or HLG video, for tone mapping")
    parser.add_argument("--frames", type=harness.positive, default=2000, help="that we filter (default: 2000)")
    parser.add_argument("--peer-seconds", type=float, default=2, help="for each of FFmpeg's; 0 for none (default: 2)")
    parser.add_argument("--only", nargs="+", choices=[row.name for row in ROWS], metavar="ROW")
    harness.main(parser, benchmark)
