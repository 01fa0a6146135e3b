"""The same disc convolution in other libraries, without the highlights.

Times are microseconds by radius. A library that is not installed is left out.
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from samples import run_json

Size = tuple[int, int]


def disc(radius: int) -> list[list[float]]:
    offsets = range(-radius, radius + 1)
    return [[float(x * x + y * y <= radius**2) for x in offsets] for y in offsets]


def build_npp(folder: Path) -> Path | None:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None:
        return None
    program, source = folder / "npp", Path(__file__).with_name("npp.cpp")
    build = [nvcc, "-O2", "-o", str(program), str(source), "-lnppif", "-lnppc"]
    built = subprocess.run(build, capture_output=True, text=True, check=False)
    if built.returncode != 0:
        print(f"NPP is left out:\n{built.stderr}", file=sys.stderr)
        return None
    return program


def npp(program: Path, size: Size, radii: list[int], device: int) -> dict[int, float]:
    times = run_json([str(program), *map(str, [device, *size, *radii])])
    return {int(radius): microseconds for radius, microseconds in times.items()}


def has_pytorch() -> bool:
    """Takes seconds the first time."""
    try:
        import torch
    except ImportError:
        return False
    return bool(torch.cuda.is_available())


def fft_lengths(least: int) -> list[int]:
    """The next lengths of small prime factors, with ever more twos among them."""

    def is_smooth(length: int) -> bool:
        for factor in (2, 3, 5, 7):
            while length % factor == 0:
                length //= factor
        return length == 1

    smooth = [n for n in range(least, 2 * least + 256) if is_smooth(n)]
    return [next(n for n in smooth if n % step == 0) for step in (2, 64, 256)]


def pytorch_fft(size: Size, radii: list[int], device: int) -> dict[int, float]:
    """The fastest of several paddings. Padding and the disc's own FFT are not timed."""
    if not has_pytorch():
        return {}
    import torch

    torch.cuda.set_device(device)
    known: dict[Size, float] = {}

    def convolve(shape: Size, radius: int) -> float:
        planes = torch.rand(3, *shape, device="cuda")
        spectrum = torch.fft.rfft2(torch.tensor(disc(radius), device="cuda"), s=shape)
        times = []
        for _ in range(8):
            start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            for _ in range(5):
                torch.fft.irfft2(torch.fft.rfft2(planes) * spectrum, s=shape)
            stop.record()
            stop.synchronize()
            times.append(start.elapsed_time(stop) * 1000 / 5)
        return float(statistics.median(times[1:]))

    def fastest(radius: int) -> float:
        widths, heights = (fft_lengths(length + 2 * radius) for length in size)
        for shape in {(h, w) for h in heights for w in widths} - known.keys():
            known[shape] = convolve(shape, radius)
        fits = [(h, w) for h, w in known if h >= heights[0] and w >= widths[0]]
        return min(known[shape] for shape in fits)

    # Largest first, since a padding that suits a larger radius suits a smaller one too.
    return {radius: fastest(radius) for radius in sorted(radii, reverse=True)}


def opencv(size: Size, radii: list[int]) -> dict[int, float]:
    """`filter2D` on the three colour channels, with as many threads as it likes."""
    try:
        import cv2
        import numpy as np
    except ImportError:
        return {}
    image = np.random.default_rng(1).integers(0, 256, (size[1], size[0], 3), np.uint8)

    def once(radius: int) -> float:
        mask = np.array(disc(radius), np.float32)
        start = time.perf_counter()
        cv2.filter2D(image, -1, mask / mask.sum(), borderType=cv2.BORDER_REPLICATE)
        return (time.perf_counter() - start) * 1e6

    return {r: statistics.median(once(r) for _ in range(5)) for r in radii}
