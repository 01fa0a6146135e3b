"""The rows that need no GPU: the CPU blur, its check, and the model's lookups."""

import statistics
import time

import libraries
from samples import Programs, run_json

BLUR_SIZE = (3840, 2160)

# About the largest square that is checked whole at the default radius.
CHECKED_SIZE = "2250x2250"


def blur(programs: Programs) -> None:
    size = f"{BLUR_SIZE[0]}x{BLUR_SIZE[1]}"
    flags = f"--backend cpu --scene noise --size {size} --radius 8"
    runs = [programs.times("post_process", flags)["blur", None] for _ in range(5)]
    print(f"CPU blur of {size}, radius 8: {statistics.median(runs) / 1000:.0f} ms")
    for microseconds in libraries.opencv(BLUR_SIZE, [8]).values():
        print(f"OpenCV filter2D, same disc: {microseconds / 1000:.0f} ms")


def checked_run(programs: Programs) -> None:
    def seconds() -> float:
        start = time.perf_counter()
        programs.run("post_process", f"--backend cpu --size {CHECKED_SIZE}")
        return time.perf_counter() - start

    median = statistics.median(seconds() for _ in range(5))
    print(f"Whole CPU run at {CHECKED_SIZE}, with its check: {median:.2f} s")


def lookups(programs: Programs) -> None:
    # Examples are built and packed side by side.
    rates = run_json([str(programs.ceilings_program.with_name("model_rate"))])
    plain, bilinear = rates.pop("plain"), rates.pop("f32")
    print("The model's filtered lookups, in millions a second on one thread:")
    share = f"{bilinear / plain:.0%} of a plain bilinear filter's {plain:.0f}"
    print(f"  2D f32: {bilinear:.0f}, which is {share}")
    print(" ", ", ".join(f"{name}: {rate:.0f}" for name, rate in rates.items()))


def bench(programs: Programs) -> None:
    print()
    blur(programs)
    checked_run(programs)
    lookups(programs)
