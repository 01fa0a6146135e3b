//! The binary from the outside. base_texture's tests cover what the samples share.

use testkit::Sample;

const BINARY: &str = env!("CARGO_BIN_EXE_simple_cubemap_texture");

fn sample() -> Sample {
    Sample::new(BINARY)
}

#[test]
fn the_default_run_passes() {
    sample().run("").passes_on_the_cpu("simple_cubemap_texture", &["cubemap"], &[64, 64, 6]);
}

#[test]
fn the_array_is_the_negated_ramp_face_by_face() {
    let values = (0..54_u8).map(|index| -f32::from(index)).collect();
    assert_eq!(sample().array("--size 3"), (vec![6, 3, 3], values));
}

#[test]
fn the_picture_is_the_unfolded_cube() {
    let picture = sample().picture("--size 5");
    assert_eq!(picture.dimensions(), (20, 15));
    // Blue falls by 46 with each face, in the order +x, -x, +y, -y, +z, -z. The rest is white.
    let blues = [0, 5, 10].map(|y| [0, 5, 10, 15].map(|x| picture[(x, y)][2]));
    assert_eq!(blues, [[255, 138, 255, 255], [184, 46, 230, 0], [255, 92, 255, 255]]);
}

#[test]
fn a_bad_size_is_refused() {
    for size in ["0", "-1", "NaN", "64x64", "4294967296"] {
        sample().run(&format!("--size {size}")).refuses(1, &["--size", size]);
    }
    for size in ["4000000", "4294967295"] {
        sample().run(&format!("--size {size}")).refuses(1, &["memory"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_ulimit_aborts_it() {
    sample().assert_no_ulimit_aborts("--size 400 --output result.bmp");
}

#[cfg(target_os = "linux")]
#[test]
fn kernels_that_do_nothing_fail() {
    let machine = testkit::Machine::complete(BINARY);
    machine.assert_idle_kernels_fail("--size 5", &["cubemap"; 2], &["simple", "tuned"]);
}
