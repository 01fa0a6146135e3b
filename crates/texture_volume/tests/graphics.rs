//! `--graphics opengl` and `--window` from the outside. post_process's tests cover what they share.
#![cfg(target_os = "linux")]

use testkit::{Machine, Outcome, Sample};

/// Read at run time, so that the tests also run from an archive.
fn binary() -> String {
    std::env::var("CARGO_BIN_EXE_texture_volume").unwrap()
}

/// The flags for one way that frames can take, and what the report then says.
type Way = (&'static str, &'static str);
const CPU: Way = ("--backend cpu", "through the host, because the CPU");
const SHARED: Way = ("--backend gpu", "no copy through the host");
const COPIED: Way = ("--backend gpu --through-host", "through the host, because --through-host");
const EMULATED: Way = ("--backend gpu", "through the host, because this CUDA driver cannot share");

#[track_caller]
fn assert_exact(outcome: Outcome, (_, note): Way, texels: usize) {
    let report = outcome.exits(0).json();
    assert!(report["notes"].to_string().contains(note), "{report}");
    for run in report["runs"].as_array().unwrap() {
        assert!(run["name"] == "paint_opengl" && run["checked"] == texels, "{report}");
    }
}

fn paints_each_size(way: Way) {
    let sample = Sample::new(&binary());
    for [width, height, depth] in [[1, 1, 1], [7, 3, 1], [1, 5, 4], [64, 64, 32], [641, 479, 3]] {
        let size = format!("--size {width}x{height}x{depth}");
        let flags = format!("{} --graphics opengl --kernel all --reps 2 --json {size}", way.0);
        let outcome = Outcome::of(sample.command(&format!("{flags} --output gl.png")));
        assert_exact(outcome, way, width * height * depth);
        assert!(sample.open("gl.png") == sample.picture(&size), "{size}");
    }
}

#[test]
#[ignore = "needs OpenGL"]
fn opengl_runs_are_exact_and_equal_the_plain_ones() {
    paints_each_size(CPU);
}

#[test]
#[ignore = "needs OpenGL"]
fn opengl_runs_fail_if_the_kernel_does_nothing() {
    let outcome = Machine::complete(&binary()).run("--graphics opengl --size 5x3x2").exits(1);
    assert_eq!(outcome.runs("mismatches"), [30]);
}

#[test]
#[ignore = "needs OpenGL and the emulator"]
fn opengl_emulated_runs_go_through_the_host() {
    paints_each_size(EMULATED);
}

#[test]
#[ignore = "needs OpenGL on a GPU"]
fn interop_runs_are_exact_and_equal_the_plain_ones() {
    paints_each_size(SHARED);
    paints_each_size(COPIED);
}

#[cfg(feature = "window")]
mod window {
    use testkit::Screen;

    use super::*;

    fn turns_and_slices(way: Way) {
        let (sample, screen) = (Sample::new(&binary()), Screen::start());
        let command = |flags: &str| {
            let mut command = sample.command(&format!("{} --window --json {flags}", way.0));
            if way != CPU {
                // Xvfb offers Mesa, but NVIDIA's driver can draw on it too.
                command.env("__GLX_VENDOR_LIBRARY_NAME", "nvidia");
            }
            command
        };
        let window = screen.open(command("--size 8x8x4 --output last.png"));
        let mut names = (1..).map(|number| format!("texture_volume-{number}.png"));
        let mut save = || window.save(&sample, &names.next().unwrap());
        window.resize([160, 120]).titled(" fps | kernel ");
        let turning = save();
        window.input("key a").titled("paused");
        let whole = save();
        assert!(whole != turning && whole.dimensions() == (160, 120));

        window.shows(&whole).input("key Down Down x Down Down Up").titled("7x8x2 of 8x8x4");
        assert!(save() != whole);
        window.input("key Up z Up Up").titled("8x8x4 of").shows(&whole);

        window.input("mousemove 20 20 mousemove 50 50");
        assert!(save() == whole);
        window.input("mousedown 1 mousemove 110 70 mouseup 1");
        let dragged = save();
        assert!(dragged != whole);
        assert_exact(window.close().says(&["drag", "slice"]), way, 8 * 8 * 4);
        assert!(sample.open("last.png") == dragged);

        assert_exact(screen.run(command("--frames 2")), way, 64 * 64 * 32);
    }

    #[test]
    #[ignore = "needs Xvfb"]
    fn window_turns_and_slices() {
        turns_and_slices(CPU);
    }

    #[test]
    #[ignore = "needs Xvfb, and OpenGL on a GPU"]
    fn interop_window_turns_and_slices() {
        turns_and_slices(SHARED);
    }
}
