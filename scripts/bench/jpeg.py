"""Writing a 24-megapixel JPEG, against Pillow at the same settings."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from samples import Programs, run_json

SIZE = (6000, 4000)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def bench_jpeg(programs: Programs) -> None:
    try:
        from PIL import Image
    except ImportError:
        print("Writing a JPEG: skipped, because Pillow is not installed")
        return
    # Smooth colours with a sensor's grain, which costs an encoder what a photograph does.
    ramp = Image.linear_gradient("L").resize(SIZE)
    glow = Image.radial_gradient("L").resize(SIZE)
    grain = Image.effect_noise(SIZE, 8).convert("RGB")
    photo = Image.blend(Image.merge("RGB", (ramp, glow, ramp)), grain, 0.3)

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "photo.ppm"), Path(folder, "photo.jpg")
        photo.save(source)
        flags = "--json --backend cpu --radius 0 --highlight 1 --no-verify --input"
        copy = [str(programs.folder / "post_process"), *flags.split(), str(source)]
        ours, pillow = [], []
        for _ in range(9):
            # What --output adds to a run.
            whole = seconds(lambda: run_json([*copy, "--output", str(target)]))
            ours.append(whole - seconds(lambda: run_json(copy)))
            target.unlink()
            pillow.append(
                seconds(lambda: photo.save(target, quality=95, subsampling=0))
            )
            target.unlink()
    mine, theirs = (1000 * statistics.median(times) for times in (ours, pillow))
    print(f"Writing a 24-megapixel JPEG: {mine:.0f} ms; Pillow: {theirs:.0f} ms")
