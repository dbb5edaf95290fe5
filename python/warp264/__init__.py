"""H.264 video from arrays and files, encoded on the CUDA cores of an NVIDIA GPU, or else on the CPU."""

from . import _native
from ._encoder import Encoder, Packet
from ._native import Error
from ._transcode import Progress, transcode
from ._writer import Writer, encode, write_video

__all__ = ["Encoder", "Error", "Packet", "Progress", "Writer", "encode", "free_memory", "transcode", "write_video"]
__version__ = _native.version


def free_memory() -> int:
    """Frees the GPU memory and the decoders that are kept for later calls, and returns how many bytes that was."""
    return _native.free_memory()
