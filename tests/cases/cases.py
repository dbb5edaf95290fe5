#!/usr/bin/env python3
"""Ordinary files that are easy to transcode wrongly, and what is right for each.

    cases.py make DIR                 build the inputs, under DIR/in
    cases.py check DIR -- COMMAND...  run COMMAND on each and judge what it writes

COMMAND holds {in} and {out}, and runs in a fresh folder DIR/out/CASE; what it
prints is kept in DIR/out/CASE.log. Needs ffmpeg, ffprobe and mkvmerge.

What is right, unless a case says otherwise:
  * The output is 8-bit 4:2:0 H.264 in the container its name asks for, and
    decodes without an error.
  * Every frame appears once, at its own time, with the same shape, orientation
    and colours. Rotation and range may be applied or tagged. An odd width or
    height may change by one pixel.
  * HDR becomes SDR BT.709. Flagged interlaced video is deinterlaced, to one
    frame per frame or per field.
  * Every audio track is kept, in order and within 25 ms of the picture: copied
    if the container allows, else as AAC. Text subtitles and chapters are kept.
  * A damaged input gives all that is decodable, a warning and exit status 3.
  * An unusable input gives a message naming it, a status other than 0 and 3,
    and no output file.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

from judge import Outcome, Want
from runner import Suite, main

from media import (
    H264,
    HEVC,
    MPEG2,
    VP8,
    VP9,
    Card,
    Sound,
    Subtitle,
    encode,
    ffmpeg,
    mkvmerge,
    set_display_matrix,
    steady,
    video_packet,
    yuv,
)  # fmt: skip

SUITE = Suite()
case = SUITE.case

PCM = Sound("pcm_s16le")
AC3 = Sound("ac3", becomes=("ac3", "aac"))
MP2 = Sound("mp2", becomes=("mp2", "mp3", "aac"))  # MP4 labels all MPEG audio alike
OPUS = Sound("libopus", becomes=("opus", "aac"))
SILENT = Want(sounds=())
REFUSED = Want(outcomes=(Outcome.REFUSED,))
SHORT_GOPS = f"{H264} -g 10 -bf 0 -sc_threshold 0"
ENGLISH = Subtitle("eng", ((0.4, 0.9, "First line"), (1.2, 1.8, "Second line")))
FRENCH = Subtitle("fre", ((0.5, 1.0, "Déjà là"), (1.3, 1.9, "Ça va — 日本")))


def build(path: Path, want: Want, options: str = H264, filters: str = yuv()) -> None:
    """Encode the very picture and sound that the output should show."""
    assert want.card
    encode(path, want.card, want.sounds, options, filters)


def tags(matrix: str, primaries: str, transfer: str) -> str:
    return f"setparams=colorspace={matrix}:color_primaries={primaries}:color_trc={transfer}"


def scratch_clip(path: Path, want: Want, name: str = "clip.mp4") -> Path:
    """A plain clip beside `path`, to be muxed with something else."""
    clip = path.with_name(name)
    build(clip, want)
    return clip


def srt_file(path: Path, subtitle: Subtitle) -> Path:
    file = path.with_name(f"{subtitle.language}.srt")
    file.write_text(subtitle.srt(), encoding="utf-8-sig")
    return file


# ---------------------------------------------------------------- shape


@case("plain.mp4")
def plain(path: Path, want: Want) -> None:
    """H.264 and AAC with nothing unusual."""
    build(path, want)


@case("odd.webm", Want(Card(size=(255, 159)), sounds=()))
def odd_size(path: Path, want: Want) -> None:
    """A window capture whose width and height are both odd."""
    build(path, want, VP9)


@case("tiny.mp4", Want(Card(size=(40, 80))))
def tiny_frame(path: Path, want: Want) -> None:
    """Narrower than hardware decoders accept."""
    build(path, want)


@case("portrait.mp4", Want(Card(size=(160, 256))))
def rotated_90(path: Path, want: Want) -> None:
    """Phone video, stored on its side."""
    build(path, want, filters=f"transpose=cclock,{yuv()}")
    set_display_matrix(path, (0, 1, -1, 0))


@case("upside_down.mov")
def rotated_180(path: Path, want: Want) -> None:
    """HEVC from a camera mounted upside down."""
    build(path, want, f"{HEVC} -tag:v hvc1", f"hflip,vflip,{yuv()}")
    set_display_matrix(path, (-1, 0, 0, -1))


@case("mirrored.mp4")
def mirrored(path: Path, want: Want) -> None:
    """The display matrix is a reflection, which no angle describes."""
    build(path, want, filters=f"hflip,{yuv()}")
    set_display_matrix(path, (-1, 0, 0, 1))


@case("wide.vob", Want(Card(size=(240, 180), pixel_aspect=4 / 3), (AC3,)))
def anamorphic(path: Path, want: Want) -> None:
    """DVD-style 16:9 stored with wide pixels."""
    build(path, want, f"{MPEG2} -aspect 16:9")


@case("sizes.ts", Want(sounds=(), other_size=(320, 200)))
def size_change(path: Path, want: Want) -> None:
    """A live stream that changes size. The output keeps one size throughout."""
    encode(path.with_name("a.ts"), Card(times=steady(25)), (), SHORT_GOPS)
    encode(path.with_name("b.ts"), Card((320, 200), steady(25), first=25), (), SHORT_GOPS)
    listing = path.with_name("parts.txt")
    listing.write_text("file a.ts\nduration 1\nfile b.ts\n")
    ffmpeg("-f concat -i", listing, "-c copy", path)


# ---------------------------------------------------------------- time

UNEVEN = tuple(accumulate([0.0] + [0.033] * 14 + [0.35] + [0.017] * 20 + [0.071, 0.04] * 7))


@case("screen.mp4", Want(Card(times=UNEVEN)))
def variable_rate(path: Path, want: Want) -> None:
    """A screen recording with a pause, a burst and jitter."""
    build(path, want, f"{H264} -bf 0")


@case("film.mkv", Want(Card(times=steady(60, 24000 / 1001), hold=1001 / 24000), sounds=()))
def fractional_rate(path: Path, want: Want) -> None:
    """23.976 frames a second with no audio track, in a container that counts milliseconds."""
    build(path, want)


@case("late_clock.ts", Want(sounds=(MP2,)))
def ts_start_offset(path: Path, want: Want) -> None:
    """A broadcast recording whose clock starts hours in. The output starts at zero."""
    build(path, want, f"{MPEG2} -output_ts_offset 36000")


@case("wrap.ts", Want(sounds=(AC3,)))
def ts_clock_wrap(path: Path, want: Want) -> None:
    """The 33-bit clock wraps round between the two flashes."""
    build(path, want, f"{H264} -output_ts_offset {2**33 / 90000 - 2.4}")


@case("late_audio.mkv", Want(sounds=(Sound(filters="atrim=start=0.3"),)))
def audio_starts_late(path: Path, want: Want) -> None:
    """The sound begins 0.3 s after the picture."""
    build(path, want)


GAP = "asetnsamples=960,aselect='not(between(t,0.8,1.2))'"


@case("gap.mkv", Want(sounds=(replace(PCM, filters=GAP, gapless=True),)))
def audio_gap(path: Path, want: Want) -> None:
    """0.4 s of sound is missing, and has to be filled with silence."""
    build(path, want)


@case("trimmed.mp4", Want(Card(times=steady(45), first=15, flashes=(5, 25, 50))))
def edit_list(path: Path, want: Want) -> None:
    """Trimmed without re-encoding: the first 15 frames and a beep must stay hidden."""
    whole = scratch_clip(path, Want(Card(times=steady(60), flashes=(5, 25, 50))))
    ffmpeg("-ss 0.6 -i", whole, "-c copy", path)


JITTERY = tuple(n / 30 + n % 3 * 0.004 for n in range(60))


@case("browser.webm", Want(Card(times=JITTERY, hold=1 / 30), (OPUS,)))
def no_duration(path: Path, want: Want) -> None:
    """A browser recording: no duration, no index, uneven frame times."""
    build(path, want, f"{VP8} -live 1")


@case("xvid.avi", Want(Card(times=steady(48)), sounds=()))
def packed_b_frames(path: Path, want: Want) -> None:
    """Xvid with B-frames packed in pairs, and no presentation times."""
    # Xvid picks B-frames only when little changes, so the cells get wide grey borders.
    # It never finishes its last group of pictures, so the file is cut before that.
    upright = "drawgrid=x=-16:y=-99:w=64:h=999:t=32:c=gray"
    level = "drawgrid=x=-99:y=-8:w=999:h=32:t=16:c=gray"
    options = "-c:v libxvid -q:v 2 -bf 2 -g 12 -flags +cgop -vtag XVID"
    longer = path.with_name("longer.avi")
    encode(longer, Card(times=steady(60)), (), options, f"{yuv()},{upright},{level}")
    ffmpeg("-i", longer, "-c copy -frames:v 48", path)


@case("one.mp4", Want(Card(times=steady(1)), sounds=()))
def single_frame(path: Path, want: Want) -> None:
    """Shorter than any decoder's or encoder's delay."""
    build(path, want)


# ---------------------------------------------------------------- colour


@case("full.mp4", Want(tagged=True))
def full_range(path: Path, want: Want) -> None:
    """Phone video with levels from 0 to 255."""
    build(path, want, filters=f"{yuv('yuvj420p', 'bt709', 'pc')},{tags('bt709', 'bt709', 'bt709')}")


@case("camera.avi", Want(sounds=(Sound("pcm_u8", layout="mono", rate=11025),)))
def motion_jpeg(path: Path, want: Want) -> None:
    """An old compact camera: full-range 4:2:2 and 8-bit sound at a low rate."""
    build(path, want, "-c:v mjpeg -q:v 2", yuv("yuvj422p", levels="pc"))


@case("bt709.mp4", Want(tagged=True))
def bt709_small(path: Path, want: Want) -> None:
    """BT.709 at a size where players would guess BT.601."""
    build(path, want, filters=f"{yuv(matrix='bt709')},{tags('bt709', 'bt709', 'bt709')}")


@case("bt601.mp4", Want(tagged=True))
def bt601_tagged(path: Path, want: Want) -> None:
    """The BT.601 matrix, which must not be relabelled as BT.709."""
    build(path, want, filters=f"{yuv()},{tags('smpte170m', 'bt709', 'bt709')}")


@case("rgb.mov", SILENT)
def rgb(path: Path, want: Want) -> None:
    """A lossless RGB export."""
    build(path, want, "-c:v png", "format=rgb24")


@case("loop.gif", Want(Card(times=(0, 0.1, 0.15, 0.5, 0.54, 0.9, 1.0), hold=0.1), sounds=()))
def gif(path: Path, want: Want) -> None:
    """A palette and a delay per frame. It is played once, though it loops."""
    palette = "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"
    build(path, want, "-final_delay 10", palette)


@case("overlay.mov", Want(Card(transparent=True), sounds=()))
def alpha(path: Path, want: Want) -> None:
    """Colour hidden under full transparency must not show; any grey background will do."""
    build(path, want, "-c:v qtrle", "format=argb")


@case("hi10.mkv")
def h264_10_bit(path: Path, want: Want) -> None:
    """10-bit H.264, which most hardware cannot decode."""
    build(path, want, filters=yuv("yuv420p10le"))


@case("master.mov", Want(sounds=(Sound("pcm_s24le"),), tagged=True))
def prores_422(path: Path, want: Want) -> None:
    """An editing master: 10-bit 4:2:2 BT.709 with 24-bit sound."""
    colour = f"{yuv('yuv422p10le', 'bt709')},{tags('bt709', 'bt709', 'bt709')}"
    build(path, want, "-c:v prores", colour)


@case("444.mp4")
def h264_444(path: Path, want: Want) -> None:
    """4:4:4 H.264, as screen recorders write it."""
    build(path, want, filters=yuv("yuv444p"))


@case("av1.mkv", Want(Card(times=steady(25)), (OPUS,)))
def av1(path: Path, want: Want) -> None:
    """A web download in AV1 and Opus."""
    build(path, want, "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 12")


@case("pq.mkv", Want(Card(hdr="pq")))
def hdr_pq(path: Path, want: Want) -> None:
    """HDR10, with highlights four times as bright as white."""
    colour = f"{yuv('yuv420p10le', 'bt2020')},{tags('bt2020nc', 'bt2020', 'smpte2084')}"
    build(path, want, f"{HEVC}:max-cll=1000,200", colour)


@case("hlg.mov", Want(Card(hdr="hlg")))
def hdr_hlg(path: Path, want: Want) -> None:
    """HLG, as phones record by default."""
    colour = f"{yuv('yuv420p10le', 'bt2020')},{tags('bt2020nc', 'bt2020', 'arib-std-b67')}"
    build(path, want, f"{HEVC} -tag:v hvc1", colour)


@case("interlaced.ts", Want(Card(fields="tff"), (MP2,)))
def interlaced(path: Path, want: Want) -> None:
    """Broadcast MPEG-2, top field first, with motion between the fields."""
    build(path, want, f"{MPEG2} -flags +ildct+ilme", f"{yuv()},setfield=tff")


# ---------------------------------------------------------------- tracks


@case("cover.mp4")
def cover_art(path: Path, want: Want) -> None:
    """A cover picture larger than the video. It may be kept as a cover or dropped."""
    cover = path.with_name("cover.jpg")
    ffmpeg("-f lavfi -i color=navy:321x241 -frames:v 1", cover)
    options = "-map 0 -map 1 -c copy -disposition:v:1 attached_pic"
    ffmpeg("-i", scratch_clip(path, want), "-i", cover, options, path)


@case("timecode.mov", SILENT, output="out.mkv")
def timecode_track(path: Path, want: Want) -> None:
    """A camera's data track, which Matroska cannot hold."""
    build(path, want, f"{H264} -timecode 01:00:00:00")


DUBS = (
    Sound(language="jpn"),
    Sound(language="eng", pitch=1000),
    Sound(language="spa", pitch=440, layout="mono", rate=44100),
)


@case("dubs.mkv", Want(sounds=DUBS))
def audio_languages(path: Path, want: Want) -> None:
    """Three audio tracks, each with its language."""
    build(path, want)


@case("ac3.mkv", Want(sounds=(Sound("ac3", ("ac3",), "5.1(side)", copied=True),)))
def audio_copied(path: Path, want: Want) -> None:
    """MP4 can hold AC-3, so it is copied."""
    build(path, want)


@case("surround.mov", Want(sounds=(replace(PCM, layout="5.1(side)"),)))
def surround_side(path: Path, want: Want) -> None:
    """5.1 with side speakers has to become standard 5.1 AAC, each channel in its place."""
    build(path, want)


@case("cctv.mkv", Want(sounds=(Sound("pcm_alaw", layout="mono", rate=8000),)))
def pcm_audio(path: Path, want: Want) -> None:
    """A security camera's A-law sound, which MP4 cannot hold."""
    build(path, want)


@case("vorbis.webm", Want(sounds=(Sound("libvorbis", rate=44100),)))
def vorbis_audio(path: Path, want: Want) -> None:
    """Vorbis has no standard place in MP4."""
    build(path, want, VP8)


@case("flac.mkv", Want(sounds=(Sound("flac", ("flac", "aac"), rate=96000),)))
def flac_audio(path: Path, want: Want) -> None:
    """FLAC at 96 kHz."""
    build(path, want)


@case("srt.mkv", Want(sounds=(PCM,), subtitles=(ENGLISH, FRENCH)))
def srt_subtitles(path: Path, want: Want) -> None:
    """Two SubRip tracks, which MP4 holds only as timed text."""
    tracks = [("--language", f"0:{s.language}", srt_file(path, s)) for s in want.subtitles]
    mkvmerge(path, scratch_clip(path, want, "clip.mkv"), *chain(*tracks))


@case("ass.mkv", Want(sounds=(PCM,), subtitles=(ENGLISH,)))
def ass_subtitles(path: Path, want: Want) -> None:
    """Styled subtitles. The styling may go, but must not turn up in the text."""
    styled = Subtitle("eng", tuple((a, b, f"<i>{text}</i>") for a, b, text in ENGLISH.cues))
    options = "-c copy -c:s ass -metadata:s:s language=eng"
    ffmpeg("-i", scratch_clip(path, want, "clip.mkv"), "-i", srt_file(path, styled), options, path)


@case("timed_text.mp4", Want(sounds=(), subtitles=(ENGLISH,)), output="out.mkv")
def mp4_subtitles(path: Path, want: Want) -> None:
    """MP4 timed text, which Matroska cannot hold as it is."""
    options = "-c copy -c:s mov_text -metadata:s:s language=eng"
    ffmpeg("-i", scratch_clip(path, want), "-i", srt_file(path, ENGLISH), options, path)


@case("chapters.mkv", Want(sounds=(PCM,), chapters=((0, "Opening"), (0.6, "Café"), (1.4, "End"))))
def chapters(path: Path, want: Want) -> None:
    """Named chapters."""
    listing = path.with_name("chapters.txt")
    lines = [
        f"CHAPTER{n:02}=00:00:{start:06.3f}\nCHAPTER{n:02}NAME={title}\n"
        for n, (start, title) in enumerate(want.chapters, 1)
    ]
    listing.write_text("".join(lines), encoding="utf-8-sig")
    mkvmerge(path, "--chapters", listing, scratch_clip(path, want, "clip.mkv"))


@case("song.m4a", Want(card=None, outcomes=(Outcome.CONVERTED, Outcome.REFUSED)))
def audio_only(path: Path, want: Want) -> None:
    """No picture. Keeping the sound is right, and so is a clear refusal."""
    ffmpeg("-i", scratch_clip(path, Want()), "-vn -c copy", path)


# ---------------------------------------------------------------- names


@case("Trip: day 1.mp4", output="Trip: day 1 small.mp4")
def name_with_colon(path: Path, want: Want) -> None:
    """The word before the colon is not a protocol."""
    build(path, want)


@case('./-it\'s "100%d" [é日本] (1).mp4', output='./-it\'s "100%d" [é日本] (2).mp4')
def name_with_symbols(path: Path, want: Want) -> None:
    """A leading dash, spaces, quotes, brackets, a percent sign and other scripts."""
    build(path, want)


# ---------------------------------------------------------------- damage


@case("download.mp4", Want(outcomes=(Outcome.SALVAGED,), lost=range(30, 50)))
def truncated(path: Path, want: Want) -> None:
    """A download that stopped in the middle of a frame."""
    build(path, want, f"{SHORT_GOPS} -movflags +faststart")
    offset, size = video_packet(path, 30)
    path.write_bytes(path.read_bytes()[: offset + size // 2])


@case("reception.ts", Want(sounds=(AC3,), outcomes=(Outcome.SALVAGED,), lost=range(19, 30)))
def damaged_middle(path: Path, want: Want) -> None:
    """Packets lost in reception. What follows is kept, at its own time and in sync."""
    build(path, want, f"{SHORT_GOPS} -muxdelay 0")
    data = path.read_bytes()
    path.write_bytes(data[: video_packet(path, 20)[0] + 188] + data[video_packet(path, 26)[0] :])


@case("unfinished.mp4", REFUSED)
def no_index(path: Path, want: Want) -> None:
    """A recording that stopped before its index was written."""
    build(path, want)
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b"moov") - 4])


@case("nothing.mp4", REFUSED)
def empty_file(path: Path, want: Want) -> None:
    """No bytes at all."""
    path.touch()


@case("header.mp4", REFUSED)
def header_only(path: Path, want: Want) -> None:
    """The file opens and lists its tracks, but holds no frame."""
    build(path, want, f"{H264} -movflags +faststart")
    data = path.read_bytes()
    path.write_bytes(data[: data.index(b"mdat") + 4])


if __name__ == "__main__":
    sys.exit(main(SUITE, __doc__))
