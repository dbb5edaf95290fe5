"""The Bjøntegaard delta rate: the mean change in bits at equal quality."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from math import exp, log
from statistics import fmean

SAMPLES = 1000


def _end_slope(width: float, next_width: float, slope: float, next_slope: float) -> float:
    estimate = ((2 * width + next_width) * slope - width * next_slope) / (width + next_width)
    return max(estimate, 0.0)


class Curve:
    """Log bits against quality, as a monotone piecewise cubic (PCHIP) through (bits, quality) points."""

    def __init__(self, points: Sequence[tuple[float, float]]) -> None:
        self.x = [quality for _, quality in sorted(points)]
        self.y = [log(bits) for bits, _ in sorted(points)]
        widths = [b - a for a, b in pairwise(self.x)]
        rises = [b - a for a, b in pairwise(self.y)]
        if len(points) < 3 or min(widths + rises) <= 0:
            raise ValueError("quality must rise with the bits, over three points or more")
        chords = [rise / width for rise, width in zip(rises, widths, strict=True)]
        self.slopes = [_end_slope(widths[0], widths[1], chords[0], chords[1])]
        for (w0, w1), (c0, c1) in zip(pairwise(widths), pairwise(chords), strict=True):
            self.slopes.append(3 * (w0 + w1) / ((2 * w1 + w0) / c0 + (w1 + 2 * w0) / c1))
        self.slopes.append(_end_slope(widths[-1], widths[-2], chords[-1], chords[-2]))

    def __call__(self, quality: float) -> float:
        i = min(bisect_right(self.x, quality), len(self.x) - 1) - 1
        width = self.x[i + 1] - self.x[i]
        t = (quality - self.x[i]) / width
        level = self.y[i] + (self.y[i + 1] - self.y[i]) * t * t * (3 - 2 * t)
        return level + width * t * (1 - t) * (self.slopes[i] * (1 - t) - self.slopes[i + 1] * t)


def bd_rate(anchor: Sequence[tuple[float, float]], test: Sequence[tuple[float, float]]) -> float:
    """In percent; negative when `test` needs fewer bits. Raises ValueError if the curves cannot be compared."""
    base, other = Curve(anchor), Curve(test)
    low, high = max(base.x[0], other.x[0]), min(base.x[-1], other.x[-1])
    if low >= high:
        raise ValueError("the curves share no range of quality")
    qualities = (low + (high - low) * (n + 0.5) / SAMPLES for n in range(SAMPLES))
    return 100 * (exp(fmean(other(q) - base(q) for q in qualities)) - 1)
