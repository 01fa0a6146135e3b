//! The binary from the outside. base_texture's tests cover what the samples share.

use testkit::Sample;

const BINARY: &str = env!("CARGO_BIN_EXE_simple_pitch_linear_texture");

fn sample() -> Sample {
    Sample::new(BINARY)
}

#[test]
fn the_default_run_passes() {
    let runs = ["pitch_linear", "array"];
    sample().run("").passes_on_the_cpu("simple_pitch_linear_texture", &runs, &[2048, 2048]);
}

#[test]
fn the_array_is_the_ramp_shifted_by_any_i64() {
    let cases = [
        ("--shift 0,0", [0, 1, 2, 3, 4, 5]),
        ("--shift 1,0", [1, 2, 0, 4, 5, 3]),
        ("--shift -1,0", [2, 0, 1, 5, 3, 4]),
        ("-shift=-1,-1", [5, 3, 4, 2, 0, 1]),
        // The default, 5,7.
        ("", [5, 3, 4, 2, 0, 1]),
        // -2^63 is 1 modulo 3, and 2^63 - 1 is odd.
        ("--shift -9223372036854775808,9223372036854775807", [4, 5, 3, 1, 2, 0]),
    ];
    for (shift, values) in cases {
        let expected = (vec![2, 3], values.map(|value: u8| f32::from(value)).to_vec());
        assert_eq!(sample().array(&format!("--size 3x2 {shift}")), expected, "{shift}");
    }
}

#[test]
fn the_picture_moves_with_the_shift() {
    let still = sample().picture("--size 16x8 --shift 0,0");
    let moved = sample().picture("--size 16x8 --shift 3,-1");
    assert_eq!(moved.dimensions(), (16, 8));
    assert_ne!(moved, still);
    for (x, y, pixel) in moved.enumerate_pixels() {
        assert_eq!(*pixel, still[((x + 3) % 16, (y + 7) % 8)]);
    }
}

#[test]
fn a_bad_shift_or_size_is_refused() {
    for shift in ["5", "5,", "1,2,3", "1.5,0", "NaN,0", "9223372036854775808,0"] {
        sample().run(&format!("--shift {shift}")).refuses(1, &["--shift", shift]);
    }
    sample().run("--size 4000000x4000000").refuses(1, &["host memory"]);
}

#[cfg(target_os = "linux")]
#[test]
fn no_ulimit_aborts_it() {
    sample().assert_no_ulimit_aborts("--size 1500x1500 --output result.bmp");
}

#[cfg(target_os = "linux")]
#[test]
fn kernels_that_do_nothing_fail() {
    let runs = ["pitch_linear", "pitch_linear", "array", "array"];
    let kernels = ["simple", "tuned", "simple", "tuned"];
    testkit::Machine::complete(BINARY).assert_idle_kernels_fail("--size 33x9", &runs, &kernels);
}

#[cfg(target_os = "linux")]
#[test]
fn the_tuned_kernel_is_the_default() {
    let machine = testkit::Machine::complete(BINARY);
    assert_eq!(machine.run("--size 4x4").runs("kernel"), ["tuned"; 2]);
    assert_eq!(machine.run("--size 4x4 --kernel simple").runs("kernel"), ["simple"; 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_driver_is_asked_for_two_work_queues_unless_the_user_has_chosen() {
    let queues = |machine: testkit::Machine| {
        machine.run("--size 4x4");
        machine.logged("queues").into_iter().next()
    };
    let machine = || testkit::Machine::complete(BINARY);
    assert_eq!(queues(machine()).as_deref(), Some("2"));
    assert_eq!(queues(machine().set("CUDA_DEVICE_MAX_CONNECTIONS", "4")).as_deref(), Some("4"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_rows_of_pitched_memory_are_limited_and_their_padding_counts() {
    let machine = testkit::Machine::complete(BINARY).set("STAND_IN_FREE", "1048576");
    machine.run("--size 1x65001").refuses(1, &["65001", "65000", "pitched memory"]);
    // The texels take 32 KiB, and each row is padded from 4 bytes to 512.
    machine.run("--size 1x4096").refuses(1, &["needs 2.0 MiB of device memory"]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_integrated_gpu_is_not_held_to_what_its_driver_calls_free() {
    let machine = testkit::Machine::complete(BINARY).set("STAND_IN_FREE", "1");
    machine.run("--size 4x4").refuses(1, &["device memory"]);
    assert_eq!(machine.set("STAND_IN_INTEGRATED", "1").run("--size 4x4").runs("checked"), [16; 2]);
}
