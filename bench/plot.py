#!/usr/bin/env python3
"""Draws the JSON of bdrate.py as FOLDER/rd-METRIC.svg: a panel of rate-distortion curves for each clip."""

import argparse
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from xml.sax.saxutils import escape

from bdrate import OURS, Point
from bjontegaard import bd_rate
from harness import PRESETS, Json

COLUMNS = 4
WIDTH, HEIGHT = 220, 170  # of a panel
LEFT, RIGHT, TOP, BOTTOM = 30, 210, 22, 146  # of its curves
HEADING = 50

# Middle tones, which show on white and on black.
INK = "#7d8590"
OUR_COLOURS = ("#1f9e89", "#2f81f7", "#a371f7")
X264_COLOURS = ("#bf8700", "#e5534b", "#db61a2")
TITLES = {"psnr": "PSNR, tuned for it,", "ssim": "SSIM, tuned for it,", "default": "SSIM with default tuning,"}


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def opening(width: int, height: int) -> str:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n<g font-family="sans-serif" font-size="11" fill="{INK}">'


def grid_line(path: str) -> str:
    return f'<path d="{path}" stroke="{INK}" opacity=".25"/>'


def strokes_for(encoders: list[str]) -> dict[str, str]:
    ours = [encoder for encoder in encoders if encoder.startswith(OURS)]
    theirs = [encoder for encoder in encoders if encoder not in ours]
    solid = {e: f'stroke="{OUR_COLOURS[n % 3]}"' for n, e in enumerate(ours)}
    dashed = {e: f'stroke="{X264_COLOURS[n % 3]}" stroke-dasharray="4 2"' for n, e in enumerate(theirs)}
    return {encoder: f'{stroke} fill="none" stroke-width="1.4"' for encoder, stroke in (solid | dashed).items()}


def rate_ticks(low: float, high: float) -> list[float]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    return [tick for decade in decades for step in (1, 2, 5) if low <= (tick := step * 10.0**decade) <= high]


def quality_ticks(low: float, high: float) -> range:
    step = next((step for step in (1, 2, 5) if high - low <= 6 * step), 10)
    return range(step * math.ceil(low / step), math.floor(high) + 1, step)


def draw_panel(curves: dict[str, list[Point]], frames: int, strokes: dict[str, str]) -> Iterator[str]:
    lines = {e: [(size * 8 / 1000 / frames, quality) for size, quality in curve] for e, curve in curves.items()}
    rates, qualities = zip(*(point for line in lines.values() for point in line), strict=True)
    least, most = min(rates) / 1.05, max(rates) * 1.05
    worst, best = float(min(qualities)) - 0.2, float(max(qualities)) + 0.2

    def x(rate: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log(rate / least) / math.log(most / least), 1)

    def y(quality: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (quality - worst) / (best - worst), 1)

    for rate in rate_ticks(least, most):
        yield grid_line(f"M{x(rate)} {TOP}V{BOTTOM}") + text(x(rate), BOTTOM + 13, f"{rate:g}", "middle")
    for quality in quality_ticks(worst, best):
        yield grid_line(f"M{LEFT} {y(quality)}H{RIGHT}") + text(LEFT - 4, y(quality) + 4, str(quality), "end")
    for encoder, line in lines.items():
        yield f'<polyline points="{" ".join(f"{x(r)},{y(q)}" for r, q in line)}" {strokes[encoder]}/>'


def draw_chart(clips: list[Json], metric: str) -> Iterator[str]:
    strokes = strokes_for(list(dict.fromkeys(encoder for clip in clips for encoder in clip["points"][metric])))
    width, height = COLUMNS * WIDTH, HEADING + HEIGHT * math.ceil(len(clips) / COLUMNS)
    yield opening(width, height)
    footnote = " * marks the clips that were used for tuning." if any(clip["tuned_on"] for clip in clips) else ""
    yield text(LEFT, 16, f"{TITLES[metric]} in dB against kilobits a frame. Higher is better.{footnote}")
    for n, (encoder, stroke) in enumerate(strokes.items()):
        name = encoder if encoder.startswith(OURS) else f"x264 {encoder}"
        yield f'<path d="M{LEFT + 138 * n} 34h22" {stroke}/>' + text(LEFT + 138 * n + 27, 38, name)
    for n, clip in enumerate(clips):
        yield f'<g transform="translate({n % COLUMNS * WIDTH} {HEADING + n // COLUMNS * HEIGHT})">'
        yield text(LEFT, TOP - 7, Path(clip["clip"]).stem[:26] + (" *" if clip["tuned_on"] else ""))
        yield from draw_panel(clip["points"][metric], clip["frames"], strokes)
        yield "</g>"
    yield "</g></svg>"


def draw_tradeoff(card: Json) -> Iterator[str]:
    """Speed against compression, from the results of scorecard.py."""
    width, height, left, right, top, bottom = 640, 340, 50, 620, 34, 296
    curves = [clip["points"]["psnr"] for clip in card["bits"]["clips"]]

    def bits(encoder: str) -> float:
        return fmean(bd_rate(curve["medium"], curve[encoder]) for curve in curves)

    lines = {
        OUR_COLOURS[1]: [(OURS + preset, card["file"][preset]["fps"], bits(OURS + preset)) for preset in PRESETS],
        X264_COLOURS[1]: [(f"x264 {preset}", fps, bits(preset)) for preset, fps in card["x264"].items()],
    }
    _, speeds, rates = zip(*(point for line in lines.values() for point in line), strict=True)
    slowest, fastest, fewest, most = min(speeds) / 1.5, max(speeds) * 2.6, float(min(rates)) - 4, float(max(rates)) + 4

    def x(speed: float) -> float:
        return round(left + (right - left) * math.log(speed / slowest) / math.log(fastest / slowest), 1)

    def y(rate: float) -> float:
        return round(top + (bottom - top) * (rate - fewest) / (most - fewest), 1)

    yield opening(width, height)
    yield text(left, 18, "Bits against x264 medium at equal PSNR. Higher and further right is better.")
    yield text(
        (left + right) / 2, height - 8, "Frames a second at 1080p, file to file; x264 as one job on each core", "middle"
    )
    for speed in rate_ticks(slowest, fastest):
        yield grid_line(f"M{x(speed)} {top}V{bottom}") + text(x(speed), bottom + 14, f"{speed:,g}", "middle")
    for rate in quality_ticks(fewest, most):
        yield grid_line(f"M{left} {y(rate)}H{right}") + text(
            left - 5, y(rate) + 4, f"{rate:+}%" if rate else "0", "end"
        )
    for colour, line in lines.items():
        points = " ".join(f"{x(speed)},{y(rate)}" for _, speed, rate in line)
        yield f'<g fill="{colour}"><polyline points="{points}" stroke="{colour}" fill="none" stroke-width="1.4"/>'
        for name, fps, excess in line:
            yield f'<circle cx="{x(fps)}" cy="{y(excess)}" r="4"/>' + text(x(fps) + 8, y(excess) - 5, name)
        yield "</g>"
    yield "</g></svg>"


def write_svg(path: Path, lines: Iterable[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what bdrate.py wrote with --json")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    clips = json.loads(args.results.read_text())["clips"]
    args.folder.mkdir(parents=True, exist_ok=True)
    for metric in TITLES:
        if measured := [clip for clip in clips if clip["points"].get(metric)]:
            write_svg(args.folder / f"rd-{metric}.svg", draw_chart(measured, metric))


if __name__ == "__main__":
    main()
