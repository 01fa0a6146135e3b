//! The shared flags, and values that must be refused.

use testkit::Outcome;

use crate::sample;

#[test]
fn help_has_three_spellings_and_lists_the_shared_flags() {
    for spelling in ["--help", "-help", "-h"] {
        let help = Outcome::of(sample().command(spelling)).exits(0).stdout;
        for flag in "backend device kernel size reps output json list-devices".split(' ') {
            assert!(help.contains(&format!("--{flag}")), "{help}");
        }
    }
}

#[test]
fn the_version_has_two_spellings() {
    for spelling in ["--version", "-version"] {
        let version = Outcome::of(sample().command(spelling)).exits(0).stdout;
        assert_eq!(version, concat!("base_texture ", env!("CARGO_PKG_VERSION"), "\n"));
    }
}

#[test]
fn one_dash_does_as_well_as_two() {
    let outcome = Outcome::of(sample().command("-backend=cpu -size 3x2 -json")).exits(0);
    assert_eq!(outcome.runs("checked"), [6, 6]);
}

#[test]
fn a_bad_value_is_refused_with_its_flag() {
    let cases = [
        ("--size", "0x4 4x0 -4x4 4x-4 4 4x4x4 x NaNx4 1.5x4 4294967296x1 99999999999999999999x1"),
        ("--reps", "0 -1 NaN 1.5 10000001 99999999999999999999"),
        ("--device", "-1 NaN first 99999999999999999999"),
        ("--kernel", "fastest"),
    ];
    for (flag, values) in cases {
        for value in values.split(' ') {
            sample().run(&format!("{flag} {value}")).refuses(1, &[flag, &format!("'{value}'")]);
        }
    }
}

#[test]
fn bad_usage_exits_with_1_since_2_means_waived() {
    sample().run("--sise 4x4").refuses(1, &["--sise", "--size"]);
    sample().run("--size").refuses(1, &["a value is required"]);
    sample().run("--device 0").refuses(1, &["--device", "--backend cpu"]);
}

#[test]
fn a_size_that_fits_no_memory_is_refused() {
    sample().run("--size 4000000x4000000").refuses(1, &["116.4 TiB of host memory"]);
    sample().run("--size 4294967295x4294967295").refuses(1, &["cannot fit in memory"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_ulimit_counts_as_the_memory_available() {
    for limit in ["-v 500000", "-d 500000"] {
        let outcome = sample().run_under_ulimit(limit, "--size 16384x8192");
        outcome.refuses(1, &["needs 1.0 GiB of host memory", "MiB is available"]);
        sample().run_under_ulimit(limit, "").exits(0);
    }
}
