#!/usr/bin/env python3
"""What overlays and audio cost a whole transcode, and the speed of the audio alone beside FFmpeg's.

The clip's video gets four stereo tracks and one of 5.1, all noise in AC-3. Times are those of the whole process, and
the median of the runs, which take turns. Files go to the temporary folder: point TMPDIR at a memory-backed one.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import harness
import overlay_material
from harness import FFMPEG, Json, Word, run

OVERLAYS = "--watermark {0}/logo.png --burn-subtitles {0}/talk.srt"
# A name, the options, and the row that it is compared with.
TRANSCODES = (
    ("plain", "--audio-tracks 1", "plain"),
    ("scale to 720p, watermark, subtitles", f"--audio-tracks 1 --scale 720p {OVERLAYS}", "plain"),
    ("watermark, subtitles", f"--audio-tracks 1 {OVERLAYS}", "plain"),
    ("one stereo track to AAC", "--audio-tracks 1 --audio-codec aac", "plain"),
    ("four stereo tracks to AAC", "--audio-tracks 1,2,3,4 --audio-codec aac", "one stereo track to AAC"),
)
# A name, our options and FFmpeg's.
SOUNDS = (
    ("stereo AAC", "--audio-tracks 1 --audio-codec aac", "-map 0:a:0 -c:a aac -b:a 160k"),
    ("5.1 AAC", "--audio-tracks 5 --audio-codec aac", "-map 0:a:4 -c:a aac -b:a 416k"),
    ("stereo Opus", "--audio-tracks 1 --audio-codec opus", "-map 0:a:0 -c:a libopus -b:a 128k"),
    ("stereo AAC at -23 LUFS", "--audio-tracks 1 --loudness -23", "-map 0:a:0 -af loudnorm -ar 48k -b:a 160k"),
)


def seconds_of(*command: Word) -> float:
    return harness.run_timed(*command)[1]


def make_input(clip: harness.Clip, folder: Path) -> float:
    """Returns its length in seconds."""
    noise = "".join(f"anoisesrc=d=10:c=pink:a=0.2:seed={seed}[n{seed}];" for seed in range(6))
    graph = noise + "".join(f"[n{seed}]" for seed in range(6)) + "amerge=6"
    run(*FFMPEG, "-filter_complex", graph, "-c:a", "ac3", folder / "six.ac3")
    run(*FFMPEG, "-i", folder / "six.ac3", "-ac", 2, folder / "two.ac3")
    seconds = float(harness.ffprobe(clip.path, "format=duration")["format"]["duration"])
    sounds = [word for name in ("two.ac3", "six.ac3") for word in ("-stream_loop", "-1", "-i", str(folder / name))]
    tracks = ("-map", "0:V:0", *("-map", "1") * 4, "-map", "2")
    run(*FFMPEG, "-i", clip.path, *sounds, *tracks, "-c", "copy", "-t", seconds, folder / "in.mp4")
    overlay_material.write_files(folder, seconds)
    return seconds


def time_transcodes(args: argparse.Namespace, title: str, folder: Path) -> Json:
    frames = len(harness.packet_sizes(folder / "in.mp4"))
    times: dict[str, list[float]] = {name: [] for name, *_ in TRANSCODES}
    for _ in range(args.runs):
        for name, options, _ in TRANSCODES:
            words = [word.format(folder) for word in options.split()]
            times[name].append(seconds_of(*harness.warp264_command(args, folder / "in.mp4", folder / "o.mp4", *words)))
    fps = {name: frames / statistics.median(runs) for name, runs in times.items()}
    rows = [[name, f"{fps[name]:,.0f}", base, f"{fps[base] / fps[name] - 1:+.1%}"] for name, _, base in TRANSCODES]
    harness.print_table([[title, "fps", "Against", "Time"], *rows])
    return fps


def time_sounds(args: argparse.Namespace, folder: Path, seconds: float) -> Json:
    source, output = folder / "in.mp4", folder / "o.mp4"
    speeds = {}
    for name, ours, theirs in SOUNDS:
        our_time = seconds_of(
            args.warp264.absolute(), source, output, "--overwrite", "--encoder", "copy", *ours.split()
        )
        part = min(args.peer_seconds, seconds)
        copy = ("-t", part, "-map", "0:v", "-c:v", "copy")
        their_time = seconds_of(*FFMPEG, "-i", source, *copy, *theirs.split(), output)
        speeds[name] = {"warp264": seconds / our_time, "ffmpeg": part / their_time}
    rows = [[name, f"{speed['warp264']:.0f}", f"{speed['ffmpeg']:.0f}"] for name, speed in speeds.items()]
    harness.print_table([["Video copied; times real time", "warp264", "FFmpeg"], *rows])
    return speeds


def benchmark(args: argparse.Namespace) -> Json:
    results = {}
    for clip in harness.find_clips(args.clips):
        harness.note(f"timing {clip.name}")
        with tempfile.TemporaryDirectory() as name:
            seconds = make_input(clip, Path(name))
            results[clip.name] = {
                "transcode_fps": time_transcodes(args, clip.name, Path(name)),
                "audio_speed": time_sounds(args, Path(name), seconds),
            }
    return results


if __name__ == "__main__":
    parser = harness.make_parser(__doc__)
    parser.add_argument("--runs", type=harness.positive, default=3, help="of each transcode (default: 3)")
    parser.add_argument("--peer-seconds", type=float, default=300, help="of the clip that FFmpeg gets (default: 300)")
    harness.main(parser, benchmark)
