"""A whole OpenGL frame, on shared textures and through the host."""

from samples import ProgramFailed, Programs

FRAME = "--graphics opengl --size 3840x2160 --radius 8"


def bench_opengl(programs: Programs) -> None:
    """Prints both times. Without a GPU there is no sharing to time."""
    if programs.gpu() is None:
        return
    try:
        probe = programs.run(
            "texture_volume", f"--graphics opengl --device {programs.device}"
        )
    except ProgramFailed as error:
        if "waived: no OpenGL" not in str(error):
            raise
        print("\nOpenGL frames: skipped, because there is no OpenGL.")
        return
    way = next(note for note in probe["notes"] if note.startswith("OpenGL runs on"))
    if "no copy through the host" not in way:
        print(f"\nOpenGL frames: skipped. {way}")
        return

    shared, copied = (
        programs.times("post_process", f"{FRAME} {flags}")["blur_opengl", "tuned"]
        for flags in ("--reps 200", "--reps 20 --through-host")
    )
    print("\n| OpenGL frame, 3840x2160, radius 8 | Milliseconds |")
    print("|---|--:|")
    print(f"| on shared textures | {shared / 1000:.2f} |")
    print(f"| through the host | {copied / 1000:.1f} ({copied / shared:.1f}x) |")
