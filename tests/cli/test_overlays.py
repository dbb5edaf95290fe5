import subprocess
from pathlib import Path

from subtitle_files import write_sup
from support import (
    H264,
    ProgramTest,
    command,
    ffmpeg,
    mean_error,
    picture,
    set_display_matrix,
    shown,
    streams,
    write_srt,
)

WIDTH, HEIGHT = 160, 96
FINE = ("--crf", "1", "--preset", "fast")
LOGO = "-f lavfi -i color=size=32x16,format=rgba,geq=r=220:g=40:b=60:a=if(lt(X\\,16)\\,255\\,128) -frames:v 1 logo.png"
STYLES = """[Script Info]
ScriptType: v4.00+
PlayResX: 160
PlayResY: 96

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, Outline, Alignment, ScaleX, ScaleY, BorderStyle
Style: Default,DejaVu Sans,24,&H0000FFFF,&H00800000,1,2,100,100,1

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
"""


def write_ass(name, *events):
    lines = (f"Dialogue: 0,0:00:{a:05.2f},0:00:{b:05.2f},Default,,0,0,0,,{text}\n" for a, b, text in events)
    Path(name).write_text(STYLES + "".join(lines))


def lumas(name, size=WIDTH * HEIGHT):
    data = ffmpeg(f"-i {name} -fps_mode passthrough -vf extractplanes=y -f rawvideo -")
    return [data[start : start + size] for start in range(0, len(data), size)]


def boxes(name, width=WIDTH, height=HEIGHT):
    """For each frame, the x, y, width and height of what is not black, or None."""

    def box(luma):
        lit = [divmod(place, width) for place, value in enumerate(luma) if value > 40] if max(luma) > 40 else None
        if lit:
            rows, columns = zip(*lit, strict=True)
            return min(columns), min(rows), max(columns) - min(columns) + 1, max(rows) - min(rows) + 1
        return None

    return [box(luma) for luma in lumas(name, width * height)]


def lit_frames(name):
    return [number for number, box in enumerate(boxes(name)) if box]


class OverlayTest(ProgramTest):
    def setUp(self):
        super().setUp()
        ffmpeg(f"-f lavfi -i color=size={WIDTH}x{HEIGHT}:rate=10:duration=1 {H264} black.mp4")

    def draw(self, *options, source="black.mp4", output="out.mp4"):
        return self.transcode(source, output, *FINE, *options)

    def assert_near(self, got, want, tolerance=1):
        self.assertLessEqual(max(abs(a - b) for a, b in zip(got, want, strict=True)), tolerance, (got, want))


class Marks(OverlayTest):
    def setUp(self):
        super().setUp()
        ffmpeg(LOGO)

    def test_a_watermark_has_its_colours_in_every_matrix_and_range(self):
        for matrix, levels in (("bt709", "tv"), ("smpte170m", "tv"), ("bt709", "pc")):
            convert = f"-vf scale=out_color_matrix={matrix}:out_range={levels},format=yuv420p"
            tags = f"-colorspace {matrix} -color_range {levels}"
            ffmpeg(f"-y -f lavfi -i color=0x2080c0:size=64x32:duration=0.1,format=rgb24 {convert} {tags} {H264} in.mp4")
            self.draw("--watermark", "logo.png", "--watermark-position", "8,8", source="in.mp4")
            rgb = shown("out.mp4", "scale=flags=accurate_rnd+full_chroma_int")
            for x, want in ((16, (220, 40, 60)), (32, (126, 84, 126)), (56, (32, 128, 192))):
                with self.subTest(matrix=matrix, levels=levels, x=x):
                    self.assert_near(rgb[3 * (16 * 64 + x) :][:3], want, 3)

    def test_position_size_and_time_go_to_each_watermark_in_turn(self):
        first = ("--watermark", "logo.png", "--watermark-position", "top-right", "--watermark-size", "40%")
        second = ("--watermark", "logo.png", "--watermark-position", "5,7", "--watermark-size", "16")
        self.draw(*first, "--watermark-time", "0.2-0.4", *second, "--watermark-time", "0.8-")
        want = [None] * 2 + [(94, 2, 64, 32)] * 2 + [None] * 4 + [(5, 7, 16, 8)] * 2
        self.assertEqual(boxes("out.mp4"), want)

    def test_opacity_scales_the_change(self):
        self.draw("--watermark", "logo.png")
        self.draw("--watermark", "logo.png", "--watermark-opacity", "0.25", output="faint.mp4")
        full, faint = (lumas(name)[0][86 * WIDTH + 134] - 16 for name in ("out.mp4", "faint.mp4"))
        self.assertAlmostEqual(faint, full / 4, delta=1.5)
        self.assertGreater(full, 60)

    def test_a_watermark_is_upright_and_keeps_its_shape_on_screen(self):
        ffmpeg("-i black.mp4 -c copy turned.mp4")
        set_display_matrix("turned.mp4", 0, -1, 1, 0)
        self.draw("--watermark", "logo.png", "--watermark-position", "0,0", source="turned.mp4")
        self.assertEqual(boxes("out.mp4", HEIGHT, WIDTH)[0], (0, 0, 32, 16))
        ffmpeg(f"-i black.mp4 -vf setsar=2 {H264} wide.mp4")
        self.draw("--watermark", "logo.png", "--watermark-position", "0,0", source="wide.mp4")
        self.assertEqual(boxes("out.mp4")[0], (0, 0, 16, 16))

    def test_a_repeated_frame_is_not_blended_twice(self):
        self.draw("--watermark", "logo.png", "--watermark-opacity", "0.5", "--fps", "30")
        self.assertLessEqual(len({luma[86 * WIDTH + 134] // 3 for luma in lumas("out.mp4")}), 2)


class Text(OverlayTest):
    def width_of(self, text):
        self.draw("--text", text, "--text-size", "20")
        return boxes("out.mp4")[0][2:]

    def test_braces_and_backslashes_show_as_typed(self):
        # FFmpeg's drawtext has no markup, and measures its size in another way.
        for text in (r"a{\b1}c", r"a\Nb\hc\n", r"\{x\}\\", "5%{n}"):
            Path("text").write_text(text)
            plain = "drawtext=textfile=text:expansion=none:font=sans-serif:fontsize=17:fontcolor=white:x=4:y=4"
            ffmpeg(f"-y -i black.mp4 -vf {plain} -frames:v 1 {H264} want.mp4")
            with self.subTest(text):
                self.assert_near(self.width_of(text), boxes("want.mp4")[0][2:], 4)

    def test_a_newline_starts_a_line(self):
        one, two = self.width_of("Hi"), self.width_of("Hi\nHi")
        self.assert_near(two, (one[0], one[1] + 20))

    def test_chinese_wraps_without_spaces(self):
        width, height = self.width_of("国" * 4)
        self.assert_near(self.width_of("国" * 12), (width * 3 / 2, height + 20), 2)

    def test_position_colour_and_time(self):
        look = ("--text-size", "50%", "--text-colour", "#ff8000", "--text-position", "centre")
        self.draw("--text", "\N{FULL BLOCK}", *look, "--text-time", "0-0.3")
        x, y, width, height = boxes("out.mp4")[0]
        self.assert_near((2 * x + width, 2 * y + height, height), (WIDTH, HEIGHT, 48), 3)
        self.assert_near(shown("out.mp4")[3 * (48 * WIDTH + 80) :][:3], (255, 128, 0), 4)
        self.assertEqual(lit_frames("out.mp4"), [0, 1, 2])


class Burning(OverlayTest):
    def test_animated_ass_looks_as_with_ffmpeg(self):
        write_ass("a.ass", (0.1, 0.6, r"{\move(20,90,140,50)\fad(200,0)}Go"), (0.3, 0.9, r"{\an8\i1}Top, line"))
        ffmpeg(f"{picture(1, f'{WIDTH}x{HEIGHT}', 10)} {H264} in.mp4")
        self.draw("--burn-subtitles", "a.ass", source="in.mp4")
        ffmpeg("-i in.mp4 -vf format=yuv444p,ass=a.ass -c:v ffv1 want.mkv")
        for got, want in zip(lumas("out.mp4"), lumas("want.mkv"), strict=True):
            self.assertLess(mean_error(got, want), 0.4)
        self.assertGreater(mean_error(lumas("in.mp4")[4], lumas("want.mkv")[4]), 2)

    def test_text_of_each_format_shows_on_its_frames(self):
        write_srt("a.srt", (0.2, 0.4, "WWW"), (0.65, 0.8, "MMM"))
        ffmpeg("-i a.srt a.vtt a.ass")
        ffmpeg("-i black.mp4 -i a.srt -c copy -c:s mov_text track.mp4")
        for source, subtitles in (("black.mp4", "a.srt"), ("black.mp4", "a.vtt"), ("track.mp4", "1")):
            self.draw("--burn-subtitles", subtitles, source=source)
            self.assertEqual(lit_frames("out.mp4"), [2, 3, 7], subtitles)
            self.assertEqual(streams("out.mp4", "s"), [])
        self.draw("--burn-subtitles", "1", "--subtitle-delay", "-0.1", "--start", "0.2", source="track.mp4")
        self.assertEqual(lit_frames("out.mp4"), [0, 4])

    def test_a_preview_shows_what_its_frame_shows(self):
        write_srt("a.srt", (0.4, 0.6, "WWW"))
        overlays = ("--burn-subtitles", "a.srt", "--text", "A", "--text-size", "30", "--text-time", "0.5-")
        self.draw(*overlays)
        self.transcode("black.mp4", "out.png", *overlays, "--preview", "0.5")
        self.assertLess(mean_error(shown("out.png"), shown("out.mp4", "select=eq(n\\,5)")), 0.1)
        self.assertGreater(mean_error(shown("out.png"), shown("out.mp4", "select=eq(n\\,4)")), 0.5)

    def test_bitmaps_show_in_their_place_and_at_their_time(self):
        write_sup("a.sup", (2 * WIDTH, 2 * HEIGHT), (0.2, 0.4, 40, 140, 80, 20), (0.7, 0.8, 200, 20, 40, 40))
        ffmpeg("-copyts -i black.mp4 -i a.sup -map 0 -map 1 -c copy pgs.mkv")
        ffmpeg(f"-fix_sub_duration -i pgs.mkv -map 0 -c:v copy -c:s dvdsub -s:s {2 * WIDTH}x{2 * HEIGHT} dvd.mkv")
        for source, subtitles in (("black.mp4", "a.sup"), ("pgs.mkv", "1"), ("dvd.mkv", "1")):
            with self.subTest(source):
                self.draw("--burn-subtitles", subtitles, source=source)
                self.assertEqual(lit_frames("out.mp4"), [2, 3, 7])
                self.assert_near(boxes("out.mp4")[2] + boxes("out.mp4")[7], (20, 70, 40, 10, 100, 10, 20, 20))

    def test_bitmaps_stay_inside_a_picture_that_has_lost_its_bars(self):
        write_sup("a.sup", (WIDTH, 160), (0, 1, 40, 140, 80, 20))
        self.draw("--burn-subtitles", "a.sup")
        self.assertEqual(boxes("out.mp4")[0], (40, HEIGHT - 20, 80, 20))

    def test_an_attached_font_is_used(self):
        found = subprocess.check_output(["fc-match", "-f", "%{file}", "DejaVu Sans Mono"], text=True)
        font = Path(found).read_bytes()
        for encoding in ("ascii", "utf-16-be"):
            font = font.replace("DejaVu Sans Mono".encode(encoding), "Attached To Clip".encode(encoding))
        Path("face.ttf").write_bytes(font)
        widths = []
        for name in ("DejaVu Sans Mono", "Attached To Clip", "DejaVu Sans"):
            write_ass("a.ass", (0, 1, rf"{{\fn{name}}}iiiiii"))
            ffmpeg("-y -i black.mp4 -i a.ass -c copy -attach face.ttf -metadata:s:t mimetype=font/ttf in.mkv")
            self.draw("--burn-subtitles", "1", source="in.mkv")
            widths.append(boxes("out.mp4")[0][2])
        self.assertEqual(widths[0], widths[1])
        self.assertLess(widths[2], widths[1] - 20)


class Refusals(OverlayTest):
    def refused(self, options, status, *parts, output="out.mp4", **popen_options):
        self.assert_refused(command("black.mp4", output, *options), status, *parts, **popen_options)

    def test_wrong_values_are_named_with_their_range(self):
        for option, value, accepted in (
            ("opacity", "50", "from 0 to 1"),
            ("size", "120%", "100%"),
            ("position", "up", "top-left"),
            ("time", "5-2", "ends after"),
        ):
            self.refused(("--text", "a", f"--text-{option}", value), 2, accepted)
        self.refused(("--text", "a", "--text-size", "9", "--text-size", "8"), 2, "once for each")
        self.refused(("--watermark-size", "9"), 2, "needs watermark")
        self.assert_refused(command("black.mp4", "out.mp4", "--text", "a", encoder="copy"), 2, "copy")

    def test_what_cannot_be_drawn_is_refused(self):
        ffmpeg(LOGO)
        Path("cut.png").write_bytes(Path("logo.png").read_bytes()[:70])
        write_srt("a.srt", (0.1, 0.2, "Fine"), (0.5, 0.6, "\U0010fffd"))
        self.refused(("--watermark", "logo.png", "--watermark-position", "150,0"), 1, "logo.png", "160x96")
        self.refused(("--watermark", "cut.png"), 1, "cut.png")
        self.refused(("--burn-subtitles", "a.srt"), 1, "a.srt at 0.5 s", "U+10FFFD")
        self.refused(("--burn-subtitles", "1"), 1, "no subtitle track 1")
        self.refused(("--text", "a", "--font", "No Such Face"), 1, "No Such Face")
        self.draw("--text", "a", "--font", "DejaVu Serif")

    def test_a_side_file_opens_no_other_and_is_never_overwritten(self):
        ffmpeg(LOGO)
        Path("list").write_text("ffconcat version 1.0\nfile logo.png\n")
        for option in ("--watermark", "--burn-subtitles", "--subtitles", "--audio"):
            self.refused((option, "list"), 1, "list: ")
            self.refused((option, "-"), 1, "-: cannot open", stdin=subprocess.DEVNULL)
            self.refused(
                (option, "logo.png", "--overwrite", "--format", "mp4"), 1, "files to read", output="./logo.png"
            )
