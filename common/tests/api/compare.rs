//! `compare_data` and its relatives.

use common::compare::{compare_data, compare_exact, compare_l2};

#[test]
fn epsilon_is_absolute_and_inclusive() {
    assert!(compare_data(&[1000.0_f32], &[1000.5], 0.5, 0.0).passed());
    assert!(!compare_data(&[1000.0_f32], &[1000.5_f32.next_up()], 0.5, 0.0).passed());
    assert!(compare_data(&[[7_u8, 9]], &[[9, 7]], 2, 0.0).passed());
    assert!(!compare_data(&[[7_u8, 9]], &[[7, 6]], 2, 0.0).passed());
}

#[test]
fn the_share_of_mismatches_must_be_below_the_allowed_fraction() {
    let one_in_four = |fraction| compare_data(&[0, 0, 0, 0], &[0, 0, 0, 1], 0_u32, fraction);
    assert_eq!([0.0, 0.25, 0.26].map(|f| one_in_four(f).passed()), [false, false, true]);
    assert_eq!(one_in_four(0.26).mismatches(), 1);
}

#[test]
fn nan_matches_nothing() {
    for (a, b) in [(f32::NAN, 1.0), (1.0, f32::NAN), (f32::NAN, f32::NAN)] {
        assert!(!compare_data(&[a], &[b], f32::INFINITY, 0.0).passed());
        assert!(!compare_exact(&[a], &[b]).passed());
        assert!(!compare_l2(&[a, 1.0], &[b, 1.0], 1e9).passed());
    }
    assert!(compare_data(&[f32::INFINITY], &[f32::INFINITY], 0.0, 0.0).passed());
}

#[test]
fn unequal_lengths_fail_whatever_the_tolerance() {
    let (long, short) = ([1.0, 2.0], [1.0]);
    for comparison in [
        compare_data(&long, &short, 9.0, 1.0),
        compare_exact(&long, &short),
        compare_l2(&long, &short, 9.0),
    ] {
        assert!(!comparison.passed());
        assert_eq!(comparison.to_string(), "expected 2 elements, got 1");
    }
}

#[test]
fn integers_are_not_compared_as_floats() {
    assert!(!compare_data(&[u64::MAX], &[u64::MAX - 1], 0, 0.0).passed());
    assert!(!compare_data(&[1_u32 << 24], &[(1 << 24) + 1], 0, 0.0).passed());
    assert!(!compare_data(&[i32::MIN], &[i32::MAX], u32::MAX - 1, 0.0).passed());
}

#[test]
fn a_failure_gives_the_count_the_first_place_and_both_values() {
    let comparison = compare_data(&[1.0, 2.0, 3.0], &[1.0, 2.5, 4.0], 0.1, 0.0);
    assert_eq!(
        comparison.to_string(),
        "2 of 3 differ, first at 1: expected 2.0, got 2.5; largest error 1"
    );
}

#[test]
fn the_largest_error_counts_every_channel_and_hides_no_nan() {
    let passing = compare_data(&[[7_u8, 9], [0, 0]], &[[9, 6], [1, 0]], 3, 0.0);
    assert_eq!(passing.to_string(), "all 2 match; largest error 3");
    assert_eq!(compare_l2(&[1.0, 2.0], &[1.25, 2.0], 1.0).largest_error(), Some(0.25));
    assert!(
        compare_data(&[f32::NAN, 1.0], &[0.0, 9.0], 0.0, 0.0).largest_error().unwrap().is_nan()
    );
    assert_eq!(compare_exact(&["a"], &["b"]).largest_error(), None);
}

#[test]
fn the_l2_error_is_relative_at_any_scale() {
    for scale in [1e-200, 1.0, 1e200] {
        // The error is 1, and the expected vector is 5 long.
        let (expected, actual) = ([3.0 * scale, 4.0 * scale], [3.0 * scale, 5.0 * scale]);
        assert!(compare_l2(&expected, &actual, 0.201).passed());
        assert!(!compare_l2(&expected, &actual, 0.199).passed());
    }
    assert!(compare_l2(&[0.0], &[0.0], 0.0).passed());
    assert!(!compare_l2(&[0.0], &[1e-30], 1e9).passed());
}
