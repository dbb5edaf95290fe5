"""The filters' pictures, before any encoder: against FFmpeg's filters, against formulas, and against originals."""

import math
import random
import subprocess
from pathlib import Path

from support import WARP264, ProgramTest, ffmpeg

import filter_material

WIDTH, HEIGHT = 160, 96
LUMA = WIDTH * HEIGHT
FRAME = LUMA * 3 // 2
RAW = "-fps_mode passthrough -f rawvideo -pix_fmt yuv420p -"


def landscape(frames, seed=1, step=(4, 2), size=f"{WIDTH}:{HEIGHT}"):
    """A graph: soft texture with some hard edges, over which the camera pans."""
    texture = f"color=gray:400x200:d=0.04,format=yuv420p,noise=alls=100:all_seed={seed},gblur=2:2,eq=2.5:0:2"
    boxes = "drawbox=40:30:45:27:white:t=3,drawbox=110:53:37:22:navy:t=fill"
    return f"{texture},{boxes},loop={frames - 1}:1,setpts=N/25/TB,crop={size}:n*{step[0]}:n*{step[1]}"


def make(name, graph, options=""):
    ffmpeg(f"-y -filter_complex {graph} {options} {name}")
    return name


def ours(name, options):
    bench = Path(WARP264).with_name("warp264_filter_bench")
    subprocess.run([bench, "write", "cpu", name, "out.yuv", *options.split()], check=True)
    return Path("out.yuv").read_bytes()


def theirs(name, graph="null"):
    return ffmpeg(f"-i {name} -vf {graph} {RAW}")


def psnr(first, second):
    assert len(first) == len(second) > 0, (len(first), len(second))
    error = math.dist(first, second) ** 2
    return 10 * math.log10(255**2 * len(first) / error) if error else math.inf


def largest_error(first, second):
    return max(abs(a - b) for a, b in zip(first, second, strict=True))


def frames_of(data, numbers):
    return b"".join(data[n * FRAME : (n + 1) * FRAME] for n in numbers)


def luma_box(data, left, top, width, height, pitch=WIDTH):
    return b"".join(data[y * pitch + left : y * pitch + left + width] for y in range(top, top + height))


def write_y4m(name, width, height, value, siting="420mpeg2"):
    """One frame of value(plane, x, y)."""
    sizes = ((width, height), (width // 2, height // 2), (width // 2, height // 2))
    samples = bytes(round(value(p, x, y)) for p, (w, h) in enumerate(sizes) for y in range(h) for x in range(w))
    Path(name).write_bytes(f"YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 C{siting}\nFRAME\n".encode() + samples)
    return name


class Geometry(ProgramTest):
    def test_cropping_turning_and_padding_move_samples_exactly(self):
        make("in.y4m", landscape(1, size="150:94"))
        for options, graph in {
            "--crop 6,2,130,70": "crop=130:70:6:2",
            "--crop 148,92,2,2": "crop=2:2:148:92",
            "--rotate 90": "transpose=clock",
            "--rotate -90": "transpose=cclock",
            "--rotate 180 --flip vertical": "hflip",
            "--rotate 270 --flip horizontal": "transpose=cclock,hflip",
            "--flip both --pad 170x98": "hflip,vflip,pad=170:98:10:2",
            "--pad 1:1": "pad=150:150:0:28",
            "--pad 100x100 --rotate 90 --crop 0,4,60,40": "crop=60:40:0:4,transpose=clock,pad=100:100:30:20",
        }.items():
            with self.subTest(options):
                self.assertEqual(ours("in.y4m", options), theirs("in.y4m", graph))

    def test_scaling_agrees_with_zimg(self):
        path = Path(make("in.y4m", landscape(1)))
        path.write_bytes(path.read_bytes().replace(b"C420jpeg", b"C420mpeg2", 1))  # Its chroma is on the left.
        for width, height in ((110, 66), (40, 24), (370, 222), (1810, 1086)):
            with self.subTest(width):
                want = theirs("in.y4m", f"zscale={width}:{height}:f=lanczos:cin=left:c=left")
                self.assertGreater(psnr(ours("in.y4m", f"--scale {height}p"), want), 50)

    def test_what_is_too_fine_for_the_new_size_turns_grey(self):
        write_y4m("in.y4m", 256, 64, lambda _, x, y: 128 + 50 * math.cos(2.1 * x) + 50 * math.cos(1.9 * y))
        self.assertLessEqual(largest_error(luma_box(ours("in.y4m", "--scale 64x"), 3, 3, 58, 10, 64), [128] * 580), 1)
        shrunk = ours("in.y4m", "--perspective .2,0,0,0,.2,0,0,0,1")
        self.assertGreater(psnr(luma_box(shrunk, 2, 2, 46, 8, 256), [128] * 368), 24, "one sample each gives 14 dB")

    def test_chroma_stays_where_it_is_sited(self):
        for siting, first in (("420mpeg2", 0.5), ("420jpeg", 1)):
            write_y4m("in.y4m", 32, 8, lambda p, x, _, first=first: 16 + 6 * (2 * x + first) if p else 128, siting)
            for options, width, height in (("--scale 128x", 128, 32), ("--perspective 0,0,8,0,0,8,8,8", 32, 8)):
                with self.subTest(siting=siting, options=options):
                    chroma = ours("in.y4m", options)[width * height :]
                    places = range(12, 48) if width > 32 else range(4, 16)
                    errors = [chroma[x] - 16 - 6 * (2 * x + first) / 4 for x in places]
                    self.assertLess(abs(sum(errors) / len(errors)), 0.4, "the other siting is 2.25 off")


class Warps(ProgramTest):
    def test_perspective_agrees_with_ffmpeg(self):
        make("in.y4m", landscape(1))
        # FFmpeg counts from the middle of a pixel, which makes no difference where the scale is near 1.
        want = theirs("in.y4m", "perspective=6:2:156:5:1:90:159:95:interpolation=cubic")
        self.assertGreater(psnr(ours("in.y4m", "--perspective 6,2,156,5,1,90,159,95"), want), 40)

    def test_warps_that_move_by_whole_samples_are_exact(self):
        make("in.y4m", landscape(1))
        Path("mirror.mesh").write_text("2 2\n0 1\n1 1\n0 0\n1 0\n")
        for options, graph in {
            "--perspective 0,0,160,0,0,96,160,96": "null",
            "--perspective 1,0,8,0,1,4,0,0,1": "crop=152:92:0:0,pad=160:96:8:4",
            "--perspective -2,0,-16,0,-2,-8,0,0,-2": "crop=152:92:0:0,pad=160:96:8:4",
            "--mesh mirror.mesh": "vflip",
        }.items():
            with self.subTest(options):
                self.assertEqual(ours("in.y4m", options), theirs("in.y4m", graph))

    def test_the_cylinder_and_a_slight_turn_agree_with_ffmpeg(self):
        make("in.y4m", landscape(1))
        tall, wide = math.degrees(2 * math.atan(HEIGHT / WIDTH)), math.degrees(2)
        cylinder = f"v360=flat:cylindrical:cubic:ih_fov=90:iv_fov={tall}:h_fov={wide}:v_fov={tall}:w=160:h=96"
        for options, graph in (("--cylinder 90", cylinder), ("--rotate 7", "rotate=7*PI/180")):
            with self.subTest(options):
                got, want = (
                    luma_box(data, 30, 16, 100, 64) for data in (ours("in.y4m", options), theirs("in.y4m", graph))
                )
                self.assertGreater(psnr(got, want), 32)

    def test_a_negative_cylinder_undoes_a_positive_one(self):
        make("in.y4m", landscape(1))
        Path("bent.yuv").write_bytes(ours("in.y4m", "--cylinder 90"))
        ffmpeg("-f rawvideo -s 160x96 -i bent.yuv bent.y4m")
        back = ours("bent.y4m", f"--cylinder {-math.degrees(2)}")
        self.assertGreater(psnr(*(luma_box(data, 8, 8, 144, 80) for data in (back, theirs("in.y4m")))), 33)

    def test_a_mesh_follows_its_formula(self):
        write_y4m("in.y4m", WIDTH, HEIGHT, lambda plane, x, y: 128 if plane else 30 + x + y / 2)
        filter_material.write_files(Path())
        got = ours("in.y4m", "--mesh wave.mesh")
        for x, y in ((random.Random(n).randrange(8, 152), random.Random(-n - 1).randrange(8, 88)) for n in range(200)):
            across = 0.02 * WIDTH * math.sin(4 * math.pi * (y + 0.5) / HEIGHT)
            down = 0.04 * HEIGHT * math.sin(4 * math.pi * (x + 0.5) / WIDTH)
            self.assertAlmostEqual(got[y * WIDTH + x], 30 + x + across + (y + down) / 2, delta=1.2)


class Colour(ProgramTest):
    def test_grading_agrees_with_ffmpeg_in_full_range(self):
        make("in.y4m", landscape(1), "-color_range pc")
        got = ours("in.y4m", "--brightness -0.1 --contrast 1.3 --gamma 1.4 --saturation 0.5")
        self.assertLessEqual(largest_error(got, theirs("in.y4m", "eq=1.3:-0.1:0.5:1.4")), 2)

    def test_grading_keeps_to_limited_range(self):
        write_y4m("in.y4m", 4, 2, lambda plane, x, _: (16, 71, 200, 235)[x] if plane == 0 else (20, 150)[x])
        self.assertEqual(list(ours("in.y4m", "--gamma 2 --saturation 2")[4:]), [16, 126, 217, 235, 16, 172, 16, 172])
        self.assertEqual(list(ours("in.y4m", "--contrast 4")[:4]), [16, 16, 235, 235])

    def test_luts_agree_with_ffmpeg_in_each_matrix_and_range(self):
        rng = random.Random(1)
        colours = [" ".join(f"{rng.uniform(0.1, 0.9):.4f}" for _ in "rgb") for _ in range(27)]
        Path("3.cube").write_text("LUT_3D_SIZE 3\n" + "\n".join(colours) + "\n")
        Path("1.cube").write_text("LUT_1D_SIZE 4\n" + "\n".join(colours[:4]) + "\n")
        # Flat patches, so that the way in which chroma is subsampled does not matter.
        patches = "color=gray:20x12:d=0.04,format=gbrp,noise=alls=100:allf=u,scale=160:96:flags=neighbor"
        for matrix, tag, span in (("709", "bt709", "tv"), ("170m", "smpte170m", "pc")):
            resample = f"scale=flags=neighbor:in_range={span}:out_range={span}"
            to_yuv = f"zscale=m={matrix}:r={span},format=yuv444p,{resample},format=yuv420p"
            make("in.mkv", f"{patches},{to_yuv}", f"-colorspace {tag} -color_range {span} -c:v ffv1")
            for size in "13":
                with self.subTest(matrix=matrix, size=size):
                    want = theirs(
                        "in.mkv", f"{resample},format=yuv444p,zscale,format=gbrp16,lut{size}d={size}.cube,{to_yuv}"
                    )
                    self.assertLessEqual(largest_error(ours("in.mkv", f"--lut {size}.cube")[:LUMA], want[:LUMA]), 1)
                    self.assertGreater(psnr(ours("in.mkv", f"--lut {size}.cube"), want), 45)

    def test_a_luts_domain_and_shaper_count(self):
        write_y4m("in.y4m", 2, 2, lambda plane, *_: 128 if plane else 16 + 219 * 0.4)
        cube = "".join(f"{r} {g} {b}\n" for b in "01" for g in "01" for r in "01")
        for text, signal in {
            f"LUT_3D_SIZE 2\nDOMAIN_MAX 2 2 2\n{cube}": 0.2,
            f"LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE -1 1\n{cube}": 0.7,
            f"LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\n0 0 0\n3 3 3\n{cube}": 0.6,
        }.items():
            Path("a.cube").write_text(text)
            self.assertAlmostEqual(ours("in.y4m", "--lut a.cube")[0], 16 + 219 * signal, delta=1, msg=text)

    def test_files_work_as_people_save_them(self):
        make("in.y4m", landscape(1))
        for option, text in (("--lut", filter_material.warm_cube(3)), ("--mesh", filter_material.wave_mesh(6))):
            Path("clean").write_text(text)
            want = ours("in.y4m", f"{option} clean")
            self.assertNotEqual(want, theirs("in.y4m"))
            loose = "# caf\xe9\n\n" + text.replace("\n", "  # note\n \n").replace(" 0.", "\t+0.")
            for saved in (
                text.replace("\n", "\r\n").encode("utf-8-sig"),
                text.encode("utf-16"),
                loose.encode("cp1252"),
            ):
                Path("saved").write_bytes(saved)
                self.assertEqual(ours("in.y4m", f"{option} saved"), want)


class Logos(ProgramTest):
    def setUp(self):
        super().setUp()
        self.original = theirs(make("clean.y4m", landscape(2)))

    def test_a_box_is_filled_better_than_by_ffmpeg_and_a_mask_does_the_same(self):
        ffmpeg("-i clean.y4m -vf drawbox=20:60:40:20:red:t=fill in.y4m")
        got = ours("in.y4m", "--delogo 20,60,40,20")
        self.assertGreater(psnr(got, self.original), psnr(theirs("in.y4m", "delogo=19:59:42:22"), self.original))
        self.assertEqual(got[: 60 * WIDTH], self.original[: 60 * WIDTH])
        for ground, ink in (("black", "white"), ("white@0", "black")):
            make("mask.png", f"color={ink}:40x20,format=rgba,pad=160:96:20:60:{ground}", "-frames:v 1")
            self.assertEqual(ours("in.y4m", "--delogo mask.png"), got)

    def test_holes_at_the_edges_take_the_colour_around(self):
        want = theirs(make("flat.y4m", "color=orange:160x96:d=0.04"))
        ffmpeg("-i flat.y4m -vf drawbox=0:0:160:10:red:t=fill,drawbox=130:50:30:46:red:t=fill in.y4m")
        self.assertEqual(ours("in.y4m", "--delogo 0,0,160,10 --delogo 130,50,30,46"), want)

    def test_a_known_logo_is_undone_to_within_rounding(self):
        make("logo.png", "testsrc=40x24,format=rgba,geq=r=r(X\\,Y):g=g(X\\,Y):b=b(X\\,Y):a=X*6", "-frames:v 1")
        blend = "[1]colorchannelmixer=aa=0.6[logo];[0]scale=flags=neighbor,format=yuv444p[a];[a][logo]overlay=31:21"
        ffmpeg(f"-i clean.y4m -i logo.png -lavfi {blend}:format=yuv444,scale=flags=area,format=yuv420p in.y4m")
        got = ours("in.y4m", "--delogo 31,21 --delogo-logo logo.png --delogo-opacity 0.6")
        self.assertGreater(largest_error(theirs("in.y4m"), self.original), 50)
        self.assertLessEqual(largest_error(got, self.original), 3)

    def test_what_a_known_logo_hides_wholly_is_filled(self):
        make("logo.png", "color=red:20x10", "-frames:v 1")
        ffmpeg("-i clean.y4m -i logo.png -lavfi overlay=8:8 in.y4m")
        self.assertEqual(ours("in.y4m", "--delogo 8,8 --delogo-logo logo.png"), ours("in.y4m", "--delogo 8,8,20,10"))


class Restoration(ProgramTest):
    def gains(self, options, peer, original, damaged="in.y4m"):
        """In dB: ours, and that of FFmpeg's filter."""
        before = psnr(theirs(damaged), original)
        return psnr(ours(damaged, options), original) - before, psnr(theirs(damaged, peer), original) - before

    def test_sharpening_agrees_with_ffmpeg(self):
        make("in.y4m", landscape(1))
        for options, amount in (("--sharpen", 1), ("--sharpen-strength 0.5 --sharpen", 0.5)):
            self.assertLessEqual(largest_error(ours("in.y4m", options), theirs("in.y4m", f"unsharp=5:5:{amount}")), 1)

    def test_denoising_beats_hqdn3d_and_gains_from_the_frames_before(self):
        original = theirs(make("clean.y4m", landscape(8)))
        ffmpeg("-i clean.y4m -vf noise=alls=12:allf=t in.y4m")
        gain, peer_gain = self.gains("--denoise", "hqdn3d=10:10:10:10", original)
        self.assertGreater(gain, max(peer_gain + 1, 4))
        got = ours("in.y4m", "--denoise")
        first, last = (psnr(frames_of(got, [n]), frames_of(original, [n])) for n in (0, 7))
        self.assertGreater(last, first + 1)
        self.assertGreater(psnr(ours("clean.y4m", "--denoise"), original), 44)

    def test_denoising_leaves_no_ghost_after_a_cut(self):
        original = theirs(make("clean.y4m", f"{landscape(4)}[a];{landscape(1, seed=2)},hflip[b];[a][b]concat"))
        ffmpeg("-i clean.y4m -vf noise=alls=12:allf=t in.y4m")
        got = ours("in.y4m", "--denoise")
        first, last = (psnr(frames_of(got, [n]), frames_of(original, [n])) for n in (0, 4))
        self.assertGreater(last, first - 0.7)

    def test_deinterlacing_beats_bwdif_in_either_order(self):
        make("clean.y4m", landscape(12, step=(2, 0)))
        original = theirs("clean.y4m", "framestep=2")
        for order, options, parity in (("top", "--deinterlace", "tff"), ("bottom", "--field-order bottom", "bff")):
            ffmpeg(f"-y -i clean.y4m -vf tinterlace=interleave_{order},setfield=prog in.y4m")
            gain, peer_gain = self.gains(options, f"bwdif=send_frame:{parity}", original)
            self.assertGreater(gain, peer_gain + 1, order)

    def test_flagged_frames_can_be_left_alone(self):
        make("in.y4m", landscape(4) + ",tinterlace=interleave_top")
        self.assertNotEqual(ours("in.y4m", ""), theirs("in.y4m"))
        self.assertEqual(ours("in.y4m", "--field-order progressive"), theirs("in.y4m"))

    def test_debanding_brings_a_gradient_back(self):
        def slope(plane, x, y):
            return 128 if plane else 60 + x / 5 + y / 9

        original = theirs(write_y4m("clean.y4m", WIDTH, HEIGHT, slope))
        write_y4m("in.y4m", WIDTH, HEIGHT, lambda *place: 4 * round(slope(*place) / 4))
        gain, peer_gain = self.gains("--deband", "deband", original)
        self.assertGreater(gain, max(peer_gain, 4))

    def test_blocks_and_ringing_fade_also_off_the_grid(self):
        make("clean.y4m", landscape(3))
        ffmpeg("-i clean.y4m -c:v mpeg2video -q:v 20 coarse.ts")
        for crop in ("null", "crop=152:88:4:2"):
            ffmpeg(f"-y -i coarse.ts -vf {crop} in.y4m")
            gain, peer_gain = self.gains("--deblock", "deblock", theirs("clean.y4m", crop))
            self.assertGreater(gain, max(peer_gain, 0.2), crop)
            self.assertGreater(self.gains("--dering", "null", theirs("clean.y4m", crop))[0], 0.1, crop)

    def test_clean_pictures_stay_clean(self):
        original = theirs(make("in.y4m", landscape(2)))
        for option in ("--deband", "--deblock", "--dering"):
            self.assertGreater(psnr(ours("in.y4m", option), original), 45, option)


class Interpolation(ProgramTest):
    def test_dropped_frames_come_back_closer_than_by_minterpolate(self):
        thing = f"{landscape(10, seed=3, step=(0, 0), size='48:40')},negate"
        original = theirs(make("clean.y4m", f"{landscape(10, step=(2, 2))}[a];{thing}[b];[a][b]overlay=90-4*n:30"))
        for step in (2, 3):
            with self.subTest(step):
                ffmpeg(f"-y -i clean.y4m -vf framestep={step} in.y4m")
                got = ours("in.y4m", "--fps 25 --interpolate")
                peer = theirs("in.y4m", "tpad=stop=2:stop_mode=clone,minterpolate=fps=25")
                kept, made = range(0, 10, step), [n for n in range(8) if n % step]
                self.assertEqual(frames_of(got, kept), frames_of(original, kept))
                want = frames_of(original, made)
                self.assertGreater(psnr(frames_of(got, made), want), psnr(frames_of(peer, made), want) + 0.5)

    def test_nothing_is_blended_across_a_cut_or_a_pause(self):
        for second in (f"{landscape(3, seed=2)},hflip", "color=black:160x96:d=0.12", "testsrc2=160x96:d=0.12"):
            original = theirs(make("in.y4m", f"{landscape(3)}[a];{second}[b];[a][b]concat"))
            got = ours("in.y4m", "--fps 75 --interpolate")
            self.assertEqual(frames_of(got, range(6, 10)), frames_of(original, [2, 2, 2, 3]), second)
            self.assertNotIn(frames_of(got, [4]), original)
        make("in.mkv", landscape(12) + ",setpts=PTS+gte(N\\,10)*0.4/TB", "-fps_mode passthrough -c:v ffv1")
        got = ours("in.mkv", "--fps 25 --interpolate")
        self.assertEqual(frames_of(got, range(9, 21)), frames_of(theirs("in.mkv"), [9] * 11 + [10]))
