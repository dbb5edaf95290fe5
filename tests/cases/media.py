"""The test card, the test sound, and helpers that put them into files.

The card is a grid of 4 x 5 cells, so that every frame says what it is:

    row 0      red, green, blue, yellow           colour and orientation
    row 1      four greys                         range and tone
    rows 2, 3  seven bits, then the flash cell    frame number and sync
    row 4      a lane with a moving bar           combing and field order

The sound is silence with a beep at each flash. Every channel of every track
has a pitch of its own.
"""

from __future__ import annotations

import math
import shlex
import struct
import subprocess
import tempfile
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

Rgb = tuple[float, float, float]
Matrix = tuple[int, int, int, int]  # a, b, c, d: shown x = ax + cy, shown y = bx + dy

COLUMNS, ROWS = 4, 5
COLOURS: tuple[Rgb, ...] = ((200, 40, 40), (40, 190, 60), (40, 60, 200), (220, 200, 40))
GREYS: tuple[Rgb, ...] = tuple((v, v, v) for v in (20, 90, 160, 235))
HDR_GREY_NITS = (0.5, 30.0, 203.0, 800.0)  # shadow, mid grey, paper white, highlight
BLACK: Rgb = (0, 0, 0)
WHITE: Rgb = (255, 255, 255)
BAR_STOPS = 28  # the bar moves one stop per field, then starts again
BEEP_SECONDS = 0.1
CHANNELS = {"mono": 1, "stereo": 2, "5.1(side)": 6}

H264 = "-c:v libx264 -preset veryfast -crf 12"
HEVC = "-c:v libx265 -preset ultrafast -crf 12 -x265-params log-level=error"
VP8 = "-c:v libvpx -deadline realtime -crf 6 -b:v 2M"
VP9 = "-c:v libvpx-vp9 -deadline realtime -crf 12 -b:v 0"
MPEG2 = "-c:v mpeg2video -q:v 2 -bf 2"


def steady(count: int, rate: float = 25, start: float = 0) -> tuple[float, ...]:
    """Frame times at a constant rate."""
    return tuple(start + n / rate for n in range(count))


@dataclass(frozen=True)
class Card:
    """A run of test-card frames, as a viewer should see them."""

    size: tuple[int, int] = (256, 160)
    times: tuple[float, ...] = steady(50)
    hold: float = 0.04  # how long the last frame stays up; also sets the nominal rate
    first: int = 0  # the number on the first frame
    flashes: tuple[int, ...] = (10, 40)  # frame numbers
    pixel_aspect: float = 1.0
    hdr: Literal["pq", "hlg"] | None = None
    fields: Literal["tff", "bff"] | None = None
    transparent: bool = False  # the lane is clear, with magenta hidden behind it

    @property
    def length(self) -> float:
        return self.times[-1] + self.hold

    @property
    def schedule(self) -> dict[int, float]:
        """Frame number -> the time at which it appears."""
        return dict(enumerate(self.times, self.first))


@dataclass(frozen=True)
class Sound:
    """One audio track: how it is stored, and what must be kept of it."""

    encoder: str = "aac"
    becomes: tuple[str, ...] = ("aac",)  # codecs that are right in the output
    layout: str = "stereo"
    rate: int = 48000
    pitch: int = 600
    language: str | None = None
    filters: str = "anull"
    copied: bool = False  # the output must hold the very same packets
    gapless: bool = False  # must stay in sync in players that just count samples

    @property
    def pitches(self) -> list[float]:
        """Beep frequency per channel; the fourth is the low-frequency channel."""
        return [80 if c == 3 else self.pitch * 1.25**c for c in range(CHANNELS[self.layout])]


@dataclass(frozen=True)
class Subtitle:
    language: str
    cues: tuple[tuple[float, float, str], ...]  # start, end, text
    forced: bool = False

    def srt(self) -> str:
        def stamp(t: float) -> str:
            return f"00:00:{t:06.3f}".replace(".", ",")

        return "".join(
            f"{n}\n{stamp(start)} --> {stamp(end)}\n{text}\n\n" for n, (start, end, text) in enumerate(self.cues, 1)
        )


# ---------------------------------------------------------------- drawing


def _hdr_signal(colour: Rgb, curve: str) -> list[float]:
    """A BT.709 colour, with 255 as 203 cd/m2, as a BT.2100 signal from 0 to 1."""
    to_bt2020 = ((0.6274, 0.3293, 0.0433), (0.0691, 0.9195, 0.0114), (0.0164, 0.0880, 0.8956))
    light = [203 * (v / 255) ** 2.4 for v in colour]
    nits = [sum(k * v for k, v in zip(row, light, strict=False)) for row in to_bt2020]
    if curve == "pq":
        powers = [(v / 10000) ** 0.1593017578125 for v in nits]
        return [((0.8359375 + 18.8515625 * p) / (1 + 18.6875 * p)) ** 78.84375 for p in powers]
    luminance = max((0.2627 * nits[0] + 0.6780 * nits[1] + 0.0593 * nits[2]) / 1000, 1e-9)
    scene = [v / 1000 * luminance ** (-0.2 / 1.2) for v in nits]
    return [math.sqrt(3 * e) if e <= 1 / 12 else 0.17883277 * math.log(12 * e - 0.28466892) + 0.55991073 for e in scene]


def _pixel(card: Card, colour: Rgb, alpha: int = 255) -> bytes:
    if card.hdr:
        return struct.pack("<3H", *(round(65535 * v) for v in _hdr_signal(colour, card.hdr)))
    return bytes([*map(int, colour), alpha] if card.transparent else map(int, colour))


def _draw(card: Card, number: int) -> bytes:
    width, height = card.size

    def cells(colours: Sequence[Rgb]) -> bytes:
        edges = [width * c // COLUMNS for c in range(COLUMNS + 1)]
        return b"".join(_pixel(card, v) * (b - a) for v, a, b in zip(colours, edges, edges[1:], strict=False))

    def lane(field: int) -> bytes:
        if card.transparent:
            return _pixel(card, (255, 0, 255), alpha=0) * width
        left, bar = width * (field % BAR_STOPS) // 32, width // 8
        dark = _pixel(card, BLACK)
        return dark * left + _pixel(card, WHITE) * bar + dark * (width - left - bar)

    hdr_levels = [255 * (nits / 203) ** (1 / 2.4) for nits in HDR_GREY_NITS]
    greys: Sequence[Rgb] = [(v, v, v) for v in hdr_levels] if card.hdr else GREYS
    lit = [bool(number >> bit & 1) for bit in range(7)] + [number in card.flashes]
    lamps = [WHITE if on else BLACK for on in lit]
    rows = [cells(COLOURS), cells(greys), cells(lamps[:4]), cells(lamps[4:])]
    lanes = [lane(2 * number + (card.fields == later)) for later in ("bff", "tff")]
    return b"".join(rows[row] if (row := y * ROWS // height) < 4 else lanes[y % 2] for y in range(height))


def _beeps(card: Card, sound: Sound) -> bytes:
    channels = len(sound.pitches)
    samples = array("h", bytes(2 * channels * round(card.length * sound.rate)))
    for number, time in card.schedule.items():
        if number in card.flashes:
            start = round(time * sound.rate)
            for channel, pitch in enumerate(sound.pitches):
                for n in range(round(BEEP_SECONDS * sound.rate)):
                    value = 16000 * math.sin(math.tau * pitch * n / sound.rate)
                    samples[(start + n) * channels + channel] = round(value)
    return samples.tobytes()


# ---------------------------------------------------------------- writing files


def ffmpeg(*parts: str | Path) -> None:
    """Run ffmpeg. Strings are split into words; a Path is one file."""
    words = [w for p in parts for w in ([f"file:{p}"] if isinstance(p, Path) else shlex.split(p))]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *words], check=True)


def mkvmerge(output: Path, *words: str | Path) -> None:
    subprocess.run(["mkvmerge", "-q", "-o", output, *words], check=True)


def yuv(pixels: str = "yuv420p", matrix: str = "bt601", levels: str = "tv") -> str:
    """A filter that converts the card from RGB. It does not tag the matrix."""
    flags = "accurate_rnd+full_chroma_int"
    return f"scale=out_color_matrix={matrix}:out_range={levels}:flags={flags},format={pixels}"


def encode(
    path: Path,
    card: Card = Card(),
    sounds: Sequence[Sound] = (Sound(),),
    options: str = H264,
    filters: str = yuv(),
) -> None:
    """Write the card and its sounds to a file."""
    pixels = "rgb48le" if card.hdr else "rgba" if card.transparent else "rgb24"
    rate = Fraction(1 / card.hold).limit_denominator(1001)
    timing = ""
    if card.times != steady(len(card.times), float(rate)):
        ticks = "+".join(f"eq(N,{n})*{round(t * 90000)}" for n, t in enumerate(card.times))
        filters = f"settb=1/90000,setpts='{ticks}',{filters}"
        # From FFmpeg 7 on, setpts leaves frames without a duration, and an MP4 then hides the last one.
        timing = f"-enc_time_base:v 1/90000 -bsf:v setts=pts=PTS:dts=DTS:duration={card.hold}/TB"
    with tempfile.TemporaryDirectory() as folder:
        frames = Path(folder, "frames")
        frames.write_bytes(b"".join(_draw(card, number) for number in card.schedule))
        inputs: list[str | Path] = [
            f"-f rawvideo -pix_fmt {pixels} -s {card.size[0]}x{card.size[1]} -r {rate} -i",
            frames,
        ]
        outputs = [f'-map 0 -vf "{filters}" -fps_mode passthrough {timing}']
        for n, sound in enumerate(sounds):
            samples = Path(folder, f"sound{n}")
            samples.write_bytes(_beeps(card, sound))
            shape = f"-ar {sound.rate} -ac {len(sound.pitches)} -channel_layout {sound.layout}"
            inputs += [f"-f s16le {shape} -i", samples]
            outputs.append(f'-map {n + 1} -filter:a:{n} "{sound.filters}" -c:a:{n} {sound.encoder}')
            if sound.language:
                outputs.append(f"-metadata:s:a:{n} language={sound.language}")
        ffmpeg(*inputs, *outputs, "-threads 1", options, path)


def set_display_matrix(path: Path, matrix: Matrix) -> None:
    """Set the matrix in the first track header of an MP4 or MOV file."""
    data = bytearray(path.read_bytes())
    a, b, c, d = (v << 16 for v in matrix)
    offset = data.index(b"tkhd", data.rindex(b"moov")) + 44
    struct.pack_into(">9i", data, offset, a, b, 0, c, d, 0, 0, 0, 1 << 30)
    path.write_bytes(data)


def video_packet(path: Path, index: int) -> tuple[int, int]:
    """File offset and size of a video packet, counted in storage order."""
    query = "ffprobe -v error -select_streams v:0 -show_entries packet=size,pos -of csv=p=0"
    listing = subprocess.check_output([*query.split(), f"file:{path}"], text=True)
    size, offset = listing.split()[index].split(",")[:2]
    return int(offset), int(size)
