"""Measures an output file and compares it with what a viewer should get.

The output is read as a careful player reads it: timestamps, edit lists, the
display matrix, the pixel aspect and the colour tags all count. A picture with
no matrix tag is taken as BT.601 below 720 lines and as BT.709 from there up.
"""

from __future__ import annotations

import colorsys
import itertools
import json
import re
import subprocess
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from statistics import fmean
from typing import Any

from media import (
    BAR_STOPS,
    BEEP_SECONDS,
    COLOURS,
    COLUMNS,
    GREYS,
    ROWS,
    Card,
    Matrix,
    Rgb,
    Sound,
    Subtitle,
)  # fmt: skip

Json = dict[str, Any]
Faults = Iterator[str]

COLOUR_TOLERANCE = 10  # of 255, in each of R, G and B
SYNC_TOLERANCE = 0.025  # seconds: beeps, subtitles and chapters against the picture
LENGTH_TOLERANCE = 0.15  # seconds: leaves room for audio priming and padding

LUMA_WEIGHTS = {  # Kr, Kb
    "bt709": (0.2126, 0.0722),
    "bt470bg": (0.299, 0.114),
    "smpte170m": (0.299, 0.114),
    "bt2020nc": (0.2627, 0.0593),
}


class Outcome(Enum):
    CONVERTED = auto()  # exit status 0
    SALVAGED = auto()  # exit status 3 and a warning; all that is decodable is kept
    REFUSED = auto()  # any other status, a message naming the file, nothing left behind


@dataclass(frozen=True)
class Want:
    """What is right for one input."""

    card: Card | None = Card()
    sounds: tuple[Sound, ...] = (Sound(),)
    subtitles: tuple[Subtitle, ...] = ()
    chapters: tuple[tuple[float, str], ...] = ()
    attachments: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = (Outcome.CONVERTED,)
    lost: range = range(0)  # damaged frames, which may be missing or concealed
    other_size: tuple[int, int] | None = None  # a second size that is also right
    tagged: bool = False  # the input names its colour matrix, so the output must too
    time_tolerance: float = 0.002  # seconds, for each frame


class Unreadable(Exception):
    """The output is too wrong to be measured any further."""


# ---------------------------------------------------------------- measuring


def _run(*words: str) -> str:
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode or done.stderr.strip():
        first_line = done.stderr.strip().partition("\n")[0]
        raise Unreadable("does not decode cleanly: " + re.sub(r" @ 0x\w+", "", first_line))
    return done.stdout


class Media:
    """A file, probed and fully decoded."""

    def __init__(self, path: Path) -> None:
        query = "-v error -of json -show_format -show_streams -show_chapters -show_entries"
        entries = "frame=stream_index,best_effort_timestamp_time,nb_samples,width,height"
        self.path = path
        self.probe: Json = json.loads(_run("ffprobe", *query.split(), entries + ",interlaced_frame", f"file:{path}"))
        self.data: dict[int, bytes] = {}
        streams = self.streams("video") + self.streams("audio") + self.streams("subtitle")
        if not streams:
            raise Unreadable("has no streams")
        formats = {
            "video": "-fps_mode passthrough -enc_time_base 1/90000 -f rawvideo",
            "audio": "-f s16le",
            "subtitle": "-c:s text -f srt",
        }
        with tempfile.TemporaryDirectory() as folder:
            words = [*["ffmpeg", "-nostdin", "-v", "error", "-copyts", "-noautorotate", "-i"], f"file:{path}"]
            for s in streams:
                words += ["-map", f"0:{s['index']}", *formats[s["codec_type"]].split()]
                words.append(f"{folder}/{s['index']}")
            _run(*words)
            self.data = {int(file.name): file.read_bytes() for file in Path(folder).iterdir()}

    def streams(self, kind: str) -> list[Json]:
        """The streams of one kind, cover art aside."""
        return [
            s for s in self.probe["streams"] if s.get("codec_type") == kind and not s["disposition"]["attached_pic"]
        ]

    def frames(self, stream: Json) -> list[Json]:
        return [f for f in self.probe["frames"] if f.get("stream_index") == stream["index"]]


class Video:
    """An 8-bit 4:2:0 stream as it is displayed. Positions run from 0 to 1."""

    def __init__(self, media: Media, stream: Json) -> None:
        self.stream = stream
        self.frames = media.frames(stream)
        self.times = [float(f["best_effort_timestamp_time"]) for f in self.frames]
        self._data = media.data[stream["index"]]
        self._width: int = stream["width"]
        self._height: int = stream["height"]
        self._matrix = self._display_matrix(stream)
        self._full_range = stream.get("color_range") == "pc"
        guess = "bt709" if min(self._width, self._height) >= 720 else "smpte170m"
        self._weights = LUMA_WEIGHTS.get(stream.get("color_space", guess), LUMA_WEIGHTS[guess])

        across, down = map(int, stream.get("sample_aspect_ratio", "1:1").split(":"))
        self.size = (self._width, self._height)
        self.aspect = self._width / self._height * (across / down if across else 1)
        if self._matrix[0] == 0:
            self.size, self.aspect = (self._height, self._width), 1 / self.aspect

    @staticmethod
    def _display_matrix(stream: Json) -> Matrix:
        for entry in stream.get("side_data_list", []):
            if "displaymatrix" in entry:
                rows = [line.split()[1:] for line in entry["displaymatrix"].strip().splitlines()]
                a, b, c, d = ((int(v) > 0) - (int(v) < 0) for v in rows[0][:2] + rows[1][:2])
                return a, b, c, d
        return 1, 0, 0, 1

    def pixel(self, frame: int, x: float, y: float) -> Rgb:
        a, b, c, d = self._matrix
        column = int((a * (x - 0.5) + b * (y - 0.5) + 0.5) * self._width)
        line = int((c * (x - 0.5) + d * (y - 0.5) + 0.5) * self._height)
        plane = self._width * self._height
        start = frame * plane * 3 // 2
        chroma = start + plane + line // 2 * (self._width // 2) + column // 2
        black, luma_span, chroma_span = (0, 255, 255) if self._full_range else (16, 219, 224)
        luma = (self._data[start + line * self._width + column] - black) / luma_span
        kr, kb = self._weights
        blue = luma + 2 * (1 - kb) * (self._data[chroma] - 128) / chroma_span
        red = luma + 2 * (1 - kr) * (self._data[chroma + plane // 4] - 128) / chroma_span
        green = (luma - kr * red - kb * blue) / (1 - kr - kb)
        r, g, b_ = (255 * min(max(v, 0.0), 1.0) for v in (red, green, blue))
        return r, g, b_

    def row(self, frame: int, row: int) -> list[Rgb]:
        """The colours of one row of cells."""
        spots = [(x, y) for x in (0.35, 0.65) for y in (0.4, 0.6)]
        colours = []
        for column in range(COLUMNS):
            pixels = [self.pixel(frame, (column + x) / COLUMNS, (row + y) / ROWS) for x, y in spots]
            r, g, b = map(fmean, zip(*pixels, strict=False))
            colours.append((r, g, b))
        return colours

    def number(self, frame: int) -> int:
        lamps = self.row(frame, 2) + self.row(frame, 3)
        return sum(1 << bit for bit in range(7) if lamps[bit][1] > 100)

    def lane(self, frame: int, offset: int) -> list[float]:
        """Brightness along a line of pixels, `offset` lines below the middle of the lane."""
        width, height = self.size
        y = (int(0.9 * height) + offset + 0.5) / height
        return [self.pixel(frame, (x + 0.5) / width, y)[1] for x in range(width)]


def _find_beeps(samples: Sequence[int], rate: int) -> list[tuple[int, float]]:
    """The first sample and the pitch of each beep."""
    beeps = []
    previous = -rate
    for n in (n for n, value in enumerate(samples) if abs(value) > 5000):
        if n - previous > BEEP_SECONDS * rate:
            body = samples[n + rate // 50 : n + rate * 4 // 50]
            rises = [i for i in range(1, len(body)) if body[i - 1] < 0 <= body[i]]
            pitch = rate * (len(rises) - 1) / (rises[-1] - rises[0]) if len(rises) > 1 else 0
            beeps.append((n, pitch))
        previous = n
    return beeps


def _sample_time(frames: list[Json], sample: int, rate: int) -> float:
    """When a decoded sample is played, going by the timestamps."""
    for frame in frames:
        if sample < frame["nb_samples"]:
            return float(frame["best_effort_timestamp_time"]) + sample / rate
        sample -= frame["nb_samples"]
    raise Unreadable("audio is longer than its frames say")


def _packet_hashes(path: Path, track: int) -> set[str]:
    query = f"-v error -select_streams a:{track} -show_data_hash md5 -show_entries packet=data_hash"
    return set(re.findall(r"MD5:\w+", _run("ffprobe", *query.split(), f"file:{path}")))


# ---------------------------------------------------------------- comparing


def _show(colour: Rgb) -> str:
    return "({:.0f},{:.0f},{:.0f})".format(*colour)


def _check_geometry(video: Video, card: Card, want: Want) -> Faults:
    width, height = card.size
    if len({(f["width"], f["height"]) for f in video.frames}) > 1:
        raise Unreadable("picture size changes within the stream")
    fits = video.size == want.other_size or all(
        abs(got - right) <= right % 2 for got, right in zip(video.size, card.size, strict=False)
    )
    made_square = card.pixel_aspect != 1 and (video.size[0] == width or video.size[1] == height)
    if not (fits or made_square):
        yield f"size is {video.size[0]}x{video.size[1]}, not {width}x{height}"
    aspect = width / height * card.pixel_aspect
    if abs(video.aspect / aspect - 1) > 0.005 + width % 2 / width + height % 2 / height:
        yield f"display aspect is {video.aspect:.3f}, not {aspect:.3f}"


def _check_orientation(video: Video) -> None:
    def upright(frame: int) -> bool:
        red, green, blue = video.row(frame, 0)[:3]
        return all(c[n] > sorted(c)[1] + 10 for n, c in enumerate((red, green, blue)))

    if not any(map(upright, range(len(video.frames)))):
        raise Unreadable("picture is turned, mirrored or not the test card")


def _check_deinterlaced(video: Video) -> Faults:
    if any(f["interlaced_frame"] for f in video.frames):
        yield "still flagged as interlaced"
    stops = []
    for frame in range(2, len(video.frames) - 2):  # the ends lack neighbouring fields
        above, line, below = (video.lane(frame, offset) for offset in (-1, 0, 1))
        if sum(abs(b - a) > 100 and abs(b - c) > 100 for a, b, c in zip(above, line, below, strict=False)) > 3:
            yield f"combing in frame {frame}"
            return
        stops.append(round(32 * next((x for x, v in enumerate(line) if v > 128), 0) / len(line)))
    if any((b - a) % BAR_STOPS not in (1, 2) for a, b in itertools.pairwise(stops)):
        yield "motion stalls or runs backwards (field order)"


def _check_frames(video: Video, card: Card, want: Want, kept: list[int], origin: float) -> Faults:
    right = [(n, t) for n, t in card.schedule.items() if n not in want.lost]
    got = [(video.number(frame), video.times[frame] - origin) for frame in kept]
    if len(got) != len(right):
        missing = len({n for n, _ in right} - {n for n, _ in got})
        yield f"{len(got)} frames, not {len(right)} ({missing} of the input's are missing)"
        return
    for (number, time), (right_number, right_time) in zip(got, right, strict=False):
        if number != right_number:
            yield f"frame {number} is shown in place of frame {right_number}"
            return
        if abs(time - right_time) > want.time_tolerance:
            yield f"frame {number} is at {time:.3f} s, not {right_time:.3f} s"
            return


def _check_colours(video: Video, card: Card, want: Want, kept: list[int]) -> Faults:
    if want.tagged and video.stream.get("color_space") not in LUMA_WEIGHTS:
        yield "colour matrix tag is lost"
    for frame in kept:
        for got, right in zip(video.row(frame, 0) + video.row(frame, 1), COLOURS + GREYS, strict=False):
            if max(abs(a - b) for a, b in zip(got, right, strict=False)) > COLOUR_TOLERANCE:
                yield f"colour {_show(right)} is shown as {_show(got)} in frame {frame}"
                return
    if card.transparent:
        got = video.row(kept[0], 4)[1]
        if max(got) - min(got) > COLOUR_TOLERANCE:
            yield f"transparent area is shown as {_show(got)}, not as a neutral background"


def _check_tone_mapping(video: Video, frame: int) -> Faults:
    """Any reasonable curve passes; relabelling or clipping does not."""
    tags = [video.stream.get(k) for k in ("color_space", "color_primaries", "color_transfer")]
    if tags != ["bt709"] * 3:
        yield f"tagged {'/'.join(map(str, tags))}, not BT.709"
    greys = video.row(frame, 1)
    shadow, middle, white, highlight = map(fmean, greys)
    if not (shadow < 40 and 60 < middle < 175 and 150 < white < highlight - 5):
        yield f"greys are {shadow:.0f}, {middle:.0f}, {white:.0f}, {highlight:.0f} after tone mapping"
    if any(max(grey) - min(grey) > COLOUR_TOLERANCE for grey in greys):
        yield "greys are tinted"
    for got, right in zip(video.row(frame, 0), COLOURS, strict=False):
        hue, saturation, _ = colorsys.rgb_to_hsv(*got)
        right_hue, right_saturation, _ = colorsys.rgb_to_hsv(*right)
        if saturation < right_saturation - 0.15 or abs((hue - right_hue + 0.5) % 1 - 0.5) > 0.04:
            yield f"colour {_show(right)} is washed out or off hue: {_show(got)}"
            return


def _check_sound(media: Media, stream: Json, sound: Sound, flashes: list[float], lost: tuple[float, float]) -> Faults:
    if stream["codec_name"] not in sound.becomes:
        yield f"is {stream['codec_name']}, not {' or '.join(sound.becomes)}"
    if sound.language and stream.get("tags", {}).get("language") != sound.language:
        yield f"has lost its language ({sound.language})"
    channels, rate = stream["channels"], int(stream["sample_rate"])
    if channels != len(sound.pitches):
        yield f"has {channels} channels, not {len(sound.pitches)}"
        return
    if channels > 2 and stream.get("channel_layout") not in ("5.1", "5.1(side)"):
        yield "has no standard 5.1 channel layout"
    frames = media.frames(stream)
    samples = array("h", media.data[stream["index"]])
    for channel, right_pitch in enumerate(sound.pitches):
        found = _find_beeps(samples[channel::channels], rate)
        beeps = [(_sample_time(frames, n, rate), n, pitch) for n, pitch in found]
        beeps = [beep for beep in beeps if not lost[0] <= beep[0] < lost[1]]
        if len(beeps) != len(flashes):
            yield f"has {len(beeps)} beeps in channel {channel}, not {len(flashes)}"
            return
        for (time, sample, pitch), flash in zip(beeps, flashes, strict=False):
            counted = _sample_time(frames, 0, rate) + sample / rate
            if abs(pitch / right_pitch - 1) > 0.03:
                yield f"has {pitch:.0f} Hz in channel {channel}, not {right_pitch:.0f} Hz"
            elif abs(time - flash) > SYNC_TOLERANCE:
                yield f"is {1000 * (time - flash):+.0f} ms out of sync"
            elif sound.gapless and abs(counted - flash) > SYNC_TOLERANCE:
                yield f"has an unfilled gap: {1000 * (counted - flash):+.0f} ms when played through"
            else:
                continue
            return


def _check_subtitle(media: Media, stream: Json, subtitle: Subtitle, origin: float) -> Faults:
    if stream.get("tags", {}).get("language") != subtitle.language:
        yield f"has lost its language ({subtitle.language})"
    if bool(stream["disposition"]["forced"]) != subtitle.forced:
        yield "has the wrong forced flag"
    srt = media.data[stream["index"]].decode(errors="replace").replace("\r", "")
    cues = re.findall(r"00:00:(\d\d,\d+) --> 00:00:(\d\d,\d+)\n(.+)", srt)
    if [text for _, _, text in cues] != [text for _, _, text in subtitle.cues]:
        yield f"reads {[text for _, _, text in cues]}"
    elif any(
        abs(float(cue[end].replace(",", ".")) - origin - float(right[end])) > SYNC_TOLERANCE
        for cue, right in zip(cues, subtitle.cues, strict=False)
        for end in (0, 1)
    ):
        yield "is out of sync"


def _check_extras(media: Media, want: Want, origin: float) -> Faults:
    streams = media.streams("subtitle")
    if len(streams) != len(want.subtitles):
        yield f"{len(streams)} subtitle tracks, not {len(want.subtitles)}"
    else:
        for n, (stream, subtitle) in enumerate(zip(streams, want.subtitles, strict=False)):
            yield from (f"subtitle {n} {f}" for f in _check_subtitle(media, stream, subtitle, origin))
    if want.chapters:
        chapters = media.probe["chapters"]
        titles = [c.get("tags", {}).get("title") for c in chapters]
        if titles != [title for _, title in want.chapters]:
            yield f"chapters are {titles}"
        elif any(
            abs(float(c["start_time"]) - origin - start) > SYNC_TOLERANCE
            for c, (start, _) in zip(chapters[1:], want.chapters[1:], strict=False)
        ):
            yield "chapters have moved"
    attached = {s.get("tags", {}).get("filename") for s in media.streams("attachment")}
    yield from (f"attachment {name} is lost" for name in want.attachments if name not in attached)


def _check(source: Path, output: Path, want: Want) -> Faults:
    media = Media(output)
    container = {".mp4": "mp4", ".mkv": "matroska"}[output.suffix]
    if container not in media.probe["format"]["format_name"]:
        yield f"container is {media.probe['format']['format_name']}, not {container}"

    card = want.card or Card()
    origin = 0.0  # where the input's time zero lies in the output
    lost = (0.0, 0.0)  # the stretch of output time that is not judged
    shown = card.schedule  # frame number -> output time
    if want.card:
        streams = media.streams("video")
        kinds = [f"{s.get('codec_name')} {s.get('pix_fmt')}" for s in streams]
        if kinds not in (["h264 yuv420p"], ["h264 yuvj420p"]):  # the same, tagged full range
            raise Unreadable(f"video is {' + '.join(kinds) or 'missing'}, not h264 yuv420p")
        video = Video(media, streams[0])
        yield from _check_geometry(video, card, want)
        _check_orientation(video)

        kept = list(range(len(video.frames)))
        if card.fields:
            yield from _check_deinterlaced(video)
            if len(kept) >= 2 * len(card.times) - 1:  # one frame per field is right too
                kept = kept[::2]
        shown = {video.number(frame): video.times[frame] for frame in reversed(kept)}
        anchor = next((n for n in card.schedule if n in shown and n not in want.lost), None)
        if anchor is None:
            raise Unreadable("none of the input's frames is there")
        origin = shown[anchor] - card.schedule[anchor]
        if origin > LENGTH_TOLERANCE:
            yield f"starts {origin:.2f} s late"
        if want.lost:
            begin, end = card.schedule[want.lost.start], card.schedule.get(want.lost.stop, 1e9)
            lost = (origin + begin - card.hold / 2, origin + end - card.hold / 2)
            kept = [frame for frame in kept if not lost[0] <= video.times[frame] < lost[1]]
        yield from _check_frames(video, card, want, kept, origin)
        if card.hdr:
            yield from _check_tone_mapping(video, kept[len(kept) // 2])
        else:
            yield from _check_colours(video, card, want, kept)

    length = float(media.probe["format"].get("duration", 0))
    if not length or (not want.lost and abs(length - card.length) > LENGTH_TOLERANCE):
        yield f"lasts {length:.2f} s, not {card.length:.2f} s"

    flashes = [
        shown.get(n, origin + time) for n, time in card.schedule.items() if n in card.flashes and n not in want.lost
    ]
    tracks = media.streams("audio")
    if len(tracks) != len(want.sounds):
        yield f"{len(tracks)} audio tracks, not {len(want.sounds)}"
    else:
        for n, (stream, sound) in enumerate(zip(tracks, want.sounds, strict=False)):
            yield from (f"audio {n} {f}" for f in _check_sound(media, stream, sound, flashes, lost))
            if sound.copied and not _packet_hashes(output, n) <= _packet_hashes(source, n):
                yield f"audio {n} was encoded again, not copied"
    yield from _check_extras(media, want, origin)


def faults(source: Path, output: Path, want: Want) -> list[str]:
    """Everything found wrong with an output file; empty if it is right."""
    found: list[str] = []
    try:
        for fault in _check(source, output, want):
            found.append(fault)
    except Unreadable as error:
        found.append(str(error))
    return found
