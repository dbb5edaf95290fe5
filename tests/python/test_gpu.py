"""torch's tensors on a GPU give the bytes that NumPy's arrays give on the CPU."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from clips import PackageTest, needs_torch_on_gpu, tone, torch, waves

import warp264

CLIP = waves(12, 90, 162)


def on_cpu(frames, **options):
    return warp264.encode(frames, 24, encoder="warp", device="cpu", **options)


def slowly(tensor):
    """A copy that the current stream completes only after a tenth of a second or so."""
    copy = torch.zeros_like(tensor)
    torch.cuda._sleep(200_000_000)
    return copy.copy_(tensor)


@needs_torch_on_gpu
class Tensors(PackageTest):
    def setUp(self):
        super().setUp()
        self.clip = torch.from_numpy(CLIP).cuda()
        self.want = on_cpu(CLIP)

    def test_types_and_layouts(self):
        for dtype in (torch.uint8, torch.float16, torch.bfloat16, torch.float32, torch.float64):
            frames = self.clip if dtype == torch.uint8 else (self.clip / 255).to(dtype)
            want = on_cpu(frames.cpu())
            self.assert_shows(want, CLIP, tolerance=6)
            for order in ((0, 1, 2, 3), (0, 3, 1, 2), (3, 0, 1, 2)):
                for view in (frames.permute(order), frames.permute(order).contiguous()):
                    self.assertEqual(warp264.encode(view, 24), want, (dtype, order))

    def test_pixel_formats(self):
        four = torch.cat([self.clip, self.clip[..., :1]], dim=-1)
        formats = {
            "bgr": self.clip[:, 1:, 3::2],
            "rgba": four,
            "bgrx": four,
            "gray": four[..., 1],
            "nv12": four[..., 2],
        }
        for name, frames in formats.items():
            want = on_cpu(frames.cpu(), pixel_format=name)
            for source in (frames, frames.cpu()):
                self.assertEqual(warp264.encode(source, 24, pixel_format=name), want, name)

    def test_other_sources(self):
        for frames in (CLIP, self.clip.cpu().pin_memory(), list(self.clip), (self.clip / 255).requires_grad_()):
            self.assertEqual(warp264.encode(frames, 24), self.want)

    def test_host_arrays_of_any_strides(self):
        for order in itertools.permutations(range(4)):
            stored = np.ascontiguousarray((CLIP[::-1, ::-1, ::-1, ::-1] / 255).transpose(order))
            frames = stored.transpose(np.argsort(order))[::-1, ::-1, ::-1, ::-1]
            self.assertEqual(warp264.encode(frames, 24), self.want, order)

    def test_filters(self):
        filters = {"scale": "120x66", "pad": "128x72"}
        for frames in (self.clip, CLIP):
            self.assertEqual(warp264.encode(frames, 24, **filters), on_cpu(CLIP, **filters))

    def test_audio(self):
        audio = np.stack([tone(0.5, 16000), tone(0.5, 16000, 900)])
        got = warp264.encode(self.clip, 24, audio=torch.from_numpy(audio).cuda(), audio_rate=16000)
        self.assertEqual(got, on_cpu(CLIP, audio=audio, audio_rate=16000))

    def test_a_tensor_that_is_still_being_written(self):
        torch.cuda.synchronize()
        for stream in (torch.cuda.Stream(), torch.cuda.default_stream()):
            with torch.cuda.stream(stream):
                frames = slowly(self.clip)
                self.assertFalse(stream.query())
                self.assertEqual(warp264.encode(frames, 24), self.want)

    def test_a_tensor_may_be_reused_at_once(self):
        def chunks():
            reused = torch.empty_like(self.clip[:2])
            for chunk in self.clip.split(2):
                yield reused.copy_(chunk)
                reused.zero_()

        self.assertEqual(warp264.encode(chunks(), 24), self.want)

    def test_threads(self):
        with ThreadPoolExecutor(6) as pool:
            self.assertEqual(set(pool.map(lambda _: warp264.encode(self.clip, 24), range(24))), {self.want})

    def test_low_delay(self):
        packets = []
        for frames, device in ((self.clip, None), (CLIP, "cpu")):
            with warp264.Encoder(162, 90, low_delay=True, bitrate="200k", device=device) as encoder:
                packets.append([encoder.encode(frame) for frame in frames])
        self.assertEqual(*packets)

    def test_memory_is_kept_and_can_be_freed(self):
        warp264.free_memory()
        warp264.encode(self.clip, 24)
        self.assertGreater(warp264.free_memory(), CLIP.nbytes / 2)
        self.assertEqual(warp264.free_memory(), 0)

    def test_decoders_are_kept_between_files_and_can_be_freed(self):
        warp264.free_memory()
        for frames in (CLIP, CLIP[::-1], CLIP[:5]):
            warp264.write_video("in.mp4", frames, 24, overwrite=True)
            self.assertEqual(warp264.transcode("in.mp4", "gpu.mp4", overwrite=True)["decoder"], "nvdec")
            warp264.transcode("in.mp4", "cpu.mp4", encoder="warp", device="cpu", overwrite=True)
            self.assertEqual(Path("gpu.mp4").read_bytes(), Path("cpu.mp4").read_bytes())
        warp264.free_memory()
        warp264.transcode("in.mp4", "gpu.mp4", overwrite=True)
        self.assertGreater(warp264.free_memory(), 0)
        self.assertEqual(warp264.free_memory(), 0)

    def test_failures_leave_torch_usable(self):
        self.assertRaisesRegex(ValueError, "value_range=", warp264.encode, self.clip.float(), 24)
        self.assertRaisesRegex(ValueError, "on cuda:0", warp264.encode, self.clip, 24, device="cpu")
        huge = self.clip[:, :1, :1].expand(12, 4320, 8192, 3)
        self.assertRaisesRegex(warp264.Error, "GPU memory", warp264.encode, huge, 24, gpu_memory="256M")
        with self.assertRaises(KeyError), warp264.Writer("a.mp4", 24) as writer:
            writer.write([self.clip] * 20)
            raise KeyError
        self.assertEqual(self.clip.sum().item(), CLIP.sum())
        self.assertEqual(warp264.encode(self.clip, 24), self.want)
