"""The files that the filters' benchmark and pictures use."""

import math
from pathlib import Path

from harness import Clip


def measures(clip: Clip) -> dict[str, int]:
    """For the fields of filters' options."""
    w, h = clip.width, clip.height
    return {"w": w, "h": h, "w_less": w - 24, "h_less": h - 24, "logo_w": w // 6, "logo_h": h // 9}


def warm_cube(size: int = 33) -> str:
    """More contrast, with warm highlights and cool shadows."""

    def graded(red: float, green: float, blue: float) -> str:
        luma = (red + 2 * green + blue) / 4
        tinted = (red + 0.3 * (luma - 0.3), green, blue - 0.3 * (luma - 0.3))
        return " ".join(f"{0.5 - 0.5 * math.cos(math.pi * min(max(value, 0), 1)):.5f}" for value in tinted)

    steps = [i / (size - 1) for i in range(size)]
    return "\n".join([f"LUT_3D_SIZE {size}", *(graded(r, g, b) for b in steps for g in steps for r in steps), ""])


def wave_mesh(size: int = 33) -> str:
    def node(x: float, y: float) -> str:
        return f"{x + 0.02 * math.sin(4 * math.pi * y):.5f} {y + 0.04 * math.sin(4 * math.pi * x):.5f}"

    steps = [i / (size - 1) for i in range(size)]
    return "\n".join([f"{size} {size}", *(node(x, y) for y in steps for x in steps), ""])


def write_files(folder: Path) -> None:
    (folder / "warm.cube").write_text(warm_cube())
    (folder / "wave.mesh").write_text(wave_mesh())
