"""Prints the table of docs/performance.md. Run it through scripts/bench.sh."""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import cpu
import libraries
from jpeg import bench_jpeg
from opengl import bench_opengl
from samples import ProgramFailed, Programs
from streams import bench_streams

BLUR_SIZE = (3840, 2160)
RADII = [1, 2, 4, 8, 16, 32, 64, 128]
BLUR = f"--scene noise --size {BLUR_SIZE[0]}x{BLUR_SIZE[1]}"

# The sample, its --size, and whether a copy or a fill is its ceiling.
STREAMING = [
    ("simple_pitch_linear_texture", "2048x2048", "copy"),
    ("simple_pitch_linear_texture", "16384x16384", "copy"),
    ("simple_cubemap_texture", "64", "copy"),
    ("simple_cubemap_texture", "4096", "copy"),
    ("texture_volume", "64x64x32", "fill"),
    ("texture_volume", "1024x1024x256", "fill"),
]


@dataclass
class Row:
    """Times are in microseconds."""

    work: str
    tuned: float
    ceiling: float
    simple: float | None = None
    npp: float | None = None
    fft: float | None = None
    radius: int | None = None


def streaming_rows(programs: Programs) -> Iterator[Row]:
    for sample, size, kind in STREAMING:
        times = programs.times(sample, f"--size {size} --kernel all")
        size = size if "x" in size else f"{size}x{size}x6"
        ceiling = programs.ceiling(kind, 4 * math.prod(map(int, size.split("x"))))
        for name in dict.fromkeys(name for name, _ in times):
            tuned, simple = times[name, "tuned"], times[name, "simple"]
            yield Row(f"{name} {size}", tuned, ceiling, simple)


def blur_rows(programs: Programs, radii: list[int], device: int) -> Iterator[Row]:
    ceiling = programs.ceiling("copy", 4 * math.prod(BLUR_SIZE))
    npp = libraries.npp(BLUR_SIZE, radii, device)
    fft = libraries.pytorch_fft(BLUR_SIZE, radii, device)
    for radius in radii:
        flags = f"{BLUR} --radius {radius}"
        tuned = programs.times("post_process", f"{flags} --reps 100")["blur", "tuned"]
        row = Row(f"blur radius {radius}", tuned, ceiling, radius=radius)
        row.npp, row.fft = npp.get(radius), fft.get(radius)
        if radius in RADII:
            # Under `all`, a radius too large for the simple kernel is no error.
            slow = programs.times("post_process", f"{flags} --kernel all --reps 5")
            row.simple = slow.get(("blur", "simple"))
        yield row


def print_row(row: Row) -> None:
    def time(value: float | None) -> str:
        return "" if value is None else f"{value:.{1 if value < 100 else 0}f}"

    def against(value: float | None) -> str:
        return "" if value is None else f"{time(value)} ({value / row.tuned:.1f}x)"

    ceiling = f"{time(row.ceiling)} ({row.ceiling / row.tuned:.0%})"
    others = [against(row.simple), ceiling, against(row.npp), against(row.fft)]
    print("|", " | ".join([row.work, time(row.tuned), *others]), "|", flush=True)


def bench_gpu(programs: Programs, radii: list[int], save: Path | None) -> None:
    gpu = programs.gpu()
    if gpu is None:
        print("There is no GPU, so only the CPU is timed.")
        return
    programs.device = gpu["ordinal"]
    print(f"{gpu['name']}, microseconds a launch. The blur is on 3840x2160 noise.")
    print("In brackets: how the tuned kernel's speed compares.\n")
    print("| Work | Tuned | Simple | Copy or fill | NPP | PyTorch FFT |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    for group in streaming_rows(programs), blur_rows(programs, radii, gpu["ordinal"]):
        for row in group:
            print_row(row)
            rows.append(asdict(row))
    if save is not None:
        save.write_text(json.dumps({"device": gpu["name"], "rows": rows}))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench.sh",
        description="Times the kernels against the card's ceilings and libraries.",
    )
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--ceilings", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--device", type=int, help="the GPU [default: the fastest]")
    parser.add_argument("--every-radius", action="store_true", help="from 1 to 128")
    parser.add_argument("--save", type=Path, metavar="FILE", help="JSON for chart.py")
    args = parser.parse_args()
    if args.save is not None and (args.save.is_dir() or not args.save.parent.is_dir()):
        parser.error(f"--save needs a file in a folder that exists, not {args.save}")

    programs = Programs(args.bin, args.ceilings, args.device)
    radii = list(range(1, 129)) if args.every_radius else RADII
    try:
        bench_gpu(programs, radii, args.save)
        bench_streams(programs)
        bench_opengl(programs)
        cpu.bench(programs)
        bench_jpeg(programs)
    except (ProgramFailed, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
