"""The library's launches, fills and frames, against the driver's own calls."""

import subprocess

from samples import ProgramFailed, Programs, run_json


def bench_streams(programs: Programs) -> None:
    if programs.gpu() is None:
        return
    examples = programs.ceilings_program.parent
    raw = run_json([str(examples / "raw_costs")])
    done = subprocess.run(
        [examples / "frames"], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise ProgramFailed(f"frames:\n{done.stderr}")
    frames = float(done.stdout.split()[0])
    print(
        f"\nFrames of 3840x2160: {frames:.0f} a second; the raw three-stream loop: "
        f"{raw['raw_frames']:.0f} ({frames / raw['raw_frames']:.0%})\n"
        f"A launch on raw handles: {raw['raw_launch']:.2f} us by cudarc's builder, "
        f"{raw['checked_launch']:.2f} us checked; "
        f"on storage and a texture, which it orders: {raw['ordered_launch']:.2f} us\n"
        f"A pitched fill of 3840x2160: {raw['fill']:.1f} us; "
        f"a memset: {raw['memset']:.1f} us\n"
        f"Zeros of 64x64x2048, made and dropped: {raw['layered_zeros']:.0f} us "
        f"in layers; {raw['volume_zeros']:.0f} us in 3D"
    )
