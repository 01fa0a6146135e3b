//! `--output`.

use std::fs;

use crate::sample;

#[test]
fn the_array_is_the_seeded_input_in_rows() {
    let mut random = fastrand::Rng::with_seed(1);
    let input = (0..15).map(|_| (random.u32(..) >> 8) as f32 / 16_777_216.0).collect();
    assert_eq!(sample().array::<f32>("--size 5x3"), (vec![3, 5], input));
}

#[test]
fn the_picture_shows_each_value_as_a_grey() {
    let (_, values) = sample().array::<f32>("--size 5x3");
    let picture = sample().picture("--size 5x3");
    assert_eq!(picture.dimensions(), (5, 3));
    for (pixel, value) in picture.pixels().zip(values) {
        let grey = (value * 256.0) as u8;
        assert_eq!(pixel.0, [grey, grey, grey, 255]);
    }
}

#[test]
fn a_bad_output_is_refused_before_the_work() {
    let sample = sample();
    fs::create_dir(sample.path("folder.png")).unwrap();
    for name in ["result.xyz", "result", "missing/result.png", "folder.png"] {
        // The size would be the complaint if the work came first.
        let outcome = sample.run(&format!("--size 4000000x4000000 --output {name}"));
        outcome.refuses(1, &[&format!("cannot write {name}")]);
    }
    assert_eq!(fs::read_dir(sample.path("")).unwrap().count(), 1);
}

#[test]
fn a_size_that_the_format_cannot_hold_is_refused() {
    sample().run("--size 20000x1 --output wide.webp").refuses(1, &["wide.webp", "20000"]);
}

#[cfg(target_os = "linux")]
#[test]
fn standard_output_is_refused_as_what_it_is() {
    sample().run("--output /dev/stdout").refuses(1, &["/dev/stdout", "not a regular file"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_fails_half_way_leaves_only_the_old_file() {
    let sample = sample();
    fs::write(sample.path("old.npy"), "old").unwrap();
    // With the limit's signal ignored, the write gets an error, as on a full disk.
    let outcome = sample.run_under_ulimit("-f 1 && trap '' XFSZ", "--size 64x64 --output old.npy");
    outcome.refuses(1, &["cannot write old.npy", "too large"]);
    assert_eq!(fs::read(sample.path("old.npy")).unwrap(), b"old");
    assert_eq!(fs::read_dir(sample.path("")).unwrap().count(), 1);
}
