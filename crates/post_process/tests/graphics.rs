//! `--graphics opengl` and `--window` from the outside.
//!
//! The `opengl_` and `window_` tests take the CPU, and any OpenGL. The `interop_` tests do the same
//! with CUDA on OpenGL's own textures.
#![cfg(target_os = "linux")]

use image::{Rgba, RgbaImage};
use testkit::{Machine, Outcome, Sample};

/// Read at run time, so that the tests also run from an archive.
fn binary() -> String {
    std::env::var("CARGO_BIN_EXE_post_process").unwrap()
}

/// The flags for one way that frames can take, and what the report then says.
type Way = (&'static str, &'static str);
const CPU: Way = ("--backend cpu", "through the host, because the CPU");
const SHARED: Way = ("--backend gpu", "no copy through the host");
const COPIED: Way = ("--backend gpu --through-host", "through the host, because --through-host");
const EMULATED: Way = ("--backend gpu", "through the host, because this CUDA driver cannot share");

/// A sample with random pixels in `opaque.png` and `clear.png`.
fn sample() -> Sample {
    let (sample, mut random) = (Sample::new(&binary()), fastrand::Rng::with_seed(5));
    for (name, alpha) in [("opaque.png", 0xFF00_0000), ("clear.png", 0)] {
        let pixel = |_, _| Rgba((random.u32(..) | alpha).to_le_bytes());
        sample.save(name, &RgbaImage::from_fn(131, 77, pixel));
    }
    sample
}

#[track_caller]
fn assert_exact(outcome: Outcome, (_, note): Way, [width, height]: [usize; 2]) {
    let report = outcome.exits(0).json();
    assert!(report["notes"].to_string().contains(note), "{report}");
    for run in report["runs"].as_array().unwrap() {
        assert!(run["name"] == "blur_opengl" && run["checked"] == width * height, "{report}");
    }
}

fn blurs_the_scene_and_pictures(way: Way) {
    let sample = sample();
    let run = |flags: &str| {
        let shared = "--graphics opengl --kernel all --reps 3 --json --output gl.png";
        Outcome::of(sample.command(&format!("{} {shared} {flags}", way.0)))
    };
    for (texel, [width, height], picture) in
        [("u8", [1, 1], "opaque"), ("f16", [161, 97], "clear"), ("f32", [64, 200], "clear")]
    {
        assert_exact(
            run(&format!("--texel {texel} --size {width}x{height}")),
            way,
            [width, height],
        );
        let flags = format!("--texel {texel} --input {picture}.png --radius 5");
        assert_exact(run(&flags), way, [131, 77]);
        assert!(sample.open("gl.png") == sample.picture(&flags), "{flags}");
    }
    assert_exact(run("--scene lights --size 90x60"), way, [90, 60]);
    assert!(sample.open("gl.png") == sample.picture("--size 90x60"));
}

#[test]
#[ignore = "needs OpenGL"]
fn opengl_runs_are_exact_and_equal_the_plain_ones() {
    blurs_the_scene_and_pictures(CPU);
}

#[test]
#[ignore = "needs OpenGL"]
fn opengl_runs_fail_if_the_kernel_does_nothing() {
    let outcome = Machine::complete(&binary()).run("--graphics opengl --size 9x5").exits(1);
    assert_eq!(outcome.runs("mismatches"), [45]);
}

#[test]
#[ignore = "needs OpenGL and the emulator"]
fn opengl_emulated_runs_go_through_the_host() {
    blurs_the_scene_and_pictures(EMULATED);
}

#[test]
#[ignore = "needs OpenGL on a GPU"]
fn interop_runs_are_exact_and_equal_the_plain_ones() {
    blurs_the_scene_and_pictures(SHARED);
    blurs_the_scene_and_pictures(COPIED);
}

#[test]
#[ignore = "needs OpenGL"]
fn opengl_refuses_a_size_over_its_own_limit() {
    sample().run("--graphics opengl --size 100000x1").refuses(1, &["100000", "limit", "OpenGL"]);
}

#[test]
fn with_no_opengl_the_run_is_waived_in_one_line() {
    let sample = sample();
    let mut command = sample.command("--backend cpu --json --graphics opengl");
    // This hides every driver from the library that picks one.
    command.env("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent");
    let outcome = Outcome::of(command).refuses(2, &["no OpenGL", "install"]);
    assert_eq!(outcome.stderr.lines().count(), 1);
}

#[test]
fn flags_that_need_others_say_so() {
    sample().run("--frames 3").refuses(1, &["--window"]);
    sample().run("--through-host").refuses(1, &["--graphics"]);
    sample().run("--graphics vulkan").refuses(1, &["opengl"]);
}

#[test]
fn a_window_that_cannot_open_gives_the_way_out() {
    let sample = sample();
    let mut command = sample.command("--backend cpu --json --window");
    command.env_remove("DISPLAY");
    match cfg!(feature = "window") {
        true => Outcome::of(command).refuses(2, &["no display", "--graphics opengl"]),
        false => {
            Outcome::of(command).refuses(1, &["-p post_process --features window -- --window"])
        }
    };
}

#[cfg(feature = "window")]
mod window {
    use std::process::Command;

    use testkit::Screen;

    use super::*;

    fn command(sample: &Sample, way: Way, flags: &str) -> Command {
        let mut command = sample.command(&format!("{} --window --json {flags}", way.0));
        if way != CPU {
            // Xvfb offers Mesa, but NVIDIA's driver can draw on it too.
            command.env("__GLX_VENDOR_LIBRARY_NAME", "nvidia");
        }
        command
    }

    fn obeys_each_key(way: Way) {
        let (sample, screen) = (sample(), Screen::start());
        let window = screen.open(command(&sample, way, "--input opaque.png --output last.png"));
        let (before, blur) = (sample.open("opaque.png"), "--input opaque.png");
        window.titled(" fps | kernel ").shows(&sample.picture(blur));

        window.input("key plus equal plus minus Left Left Up Up Down Right Left");
        window.titled("radius 10, threshold 0.76, highlight 4.5 |");
        let after = sample.picture(&format!("{blur} --radius 10 --threshold 0.76 --highlight 4.5"));
        window.shows(&after).input("key b").titled("split");
        let split = RgbaImage::from_fn(131, 77, |x, y| match x {
            ..65 => before[(x, y)],
            65 => Rgba([255; 4]),
            _ => after[(x, y)],
        });
        assert!(window.shows(&split).save(&sample, "post_process-1.png") == split);
        window.input("key space").titled("blur off").shows(&before);
        assert!(window.save(&sample, "post_process-2.png") == before);

        assert_exact(window.close().says(&["space", "the radius", "Esc"]), way, [131, 77]);
        assert!(sample.open("last.png") == after);
    }

    fn moves_pauses_and_follows_its_size(way: Way) {
        let (sample, screen) = (sample(), Screen::start());
        let window = screen.open(command(&sample, way, "--size 160x120 --texel f16"));
        let moving = window.save(&sample, "post_process-1.png");
        let paused = window.input("key a").titled("paused").save(&sample, "post_process-2.png");
        assert!(paused != moving && paused == window.save(&sample, "post_process-3.png"));

        for size @ [width, height] in [[1, 1], [333, 101], [160, 120]] {
            window.resize(size).titled(&format!("| {width}x{height},"));
        }
        window.shows(&paused).command("windowunmap --sync").command("windowmap --sync");
        window.shows(&paused).command("windowfocus --sync").resize([200, 90]).titled("200x90");
        assert_exact(window.close(), way, [200, 90]);

        let counted = command(&sample, way, "--size 99x50 --frames 5 --output last.png");
        assert_exact(screen.run(counted), way, [99, 50]);
        assert_eq!(sample.open("last.png").dimensions(), (99, 50));
    }

    #[test]
    #[ignore = "needs Xvfb"]
    fn window_obeys_each_key() {
        obeys_each_key(CPU);
    }

    #[test]
    #[ignore = "needs Xvfb"]
    fn window_moves_pauses_and_follows_its_size() {
        moves_pauses_and_follows_its_size(CPU);
    }

    #[test]
    #[ignore = "needs Xvfb, and OpenGL on a GPU"]
    fn interop_window_does_the_same() {
        obeys_each_key(SHARED);
        moves_pauses_and_follows_its_size(SHARED);
    }

    /// Mesa stands in for a laptop's other GPU.
    #[test]
    #[ignore = "needs Xvfb, and OpenGL on a GPU"]
    fn interop_window_on_another_renderer_goes_through_the_host() {
        let (sample, screen) = (sample(), Screen::start());
        let mut command = command(&sample, SHARED, "--input opaque.png --frames 2");
        command.env("__GLX_VENDOR_LIBRARY_NAME", "mesa");
        assert_exact(screen.run(command), ("", "__NV_PRIME_RENDER_OFFLOAD=1"), [131, 77]);
    }
}
