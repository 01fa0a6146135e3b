//! Whole runs on a GPU whose kernels do nothing.

use super::machine;
use crate::sample;

#[test]
fn kernels_that_do_nothing_fail() {
    machine().assert_idle_kernels_fail("", &["linear_1d", "array_2d"], &["simple", "simple"]);
}

#[test]
fn a_failure_gives_the_count_the_first_place_and_both_values() {
    let (_, expected) = sample().array::<f32>("--size 5x3");
    let failure = format!("15 wrong, first at [0, 0]: expected {:?}, got NaN", expected[0]);
    let outcome = machine().run("--size 5x3").exits(1);
    assert_eq!(outcome.json()["backend"], "gpu");
    assert_eq!(outcome.runs("failure"), [failure.as_str(); 2]);
    let table = machine().run_as_text("--size 5x3").exits(1).stdout;
    assert!(table.contains(&failure) && table.ends_with("FAILED\n"), "{table}");
}

#[test]
fn each_failed_run_gets_a_picture_of_its_wrong_texels() {
    let machine = machine();
    let report = machine.run("--size 5x3").json();
    for run in ["linear_1d", "array_2d"] {
        let start = format!("{run}, simple: the wrong texels are white in ");
        let mut notes = report["notes"].as_array().unwrap().iter();
        let path = notes.find_map(|note| note.as_str()?.strip_prefix(&start)).unwrap();
        let picture = machine.open(path);
        assert_eq!(picture.dimensions(), (5, 3));
        assert!(picture.pixels().all(|pixel| pixel.0 == [255; 4]));
    }
}

#[test]
fn a_failure_is_reported_even_with_nowhere_for_its_picture() {
    let outcome = machine().point("TMPDIR", "missing").run("").exits(1);
    assert_eq!(outcome.says(&["no picture of the differences"]).runs("mismatches"), [324, 324]);
}

#[test]
fn reps_is_the_number_of_timed_launches_and_the_time_is_for_one() {
    let machine = machine();
    let given = [1, 19, 20, 21, 47].map(|reps| (format!("--reps {reps}"), reps));
    for (arguments, reps) in given.into_iter().chain([(String::new(), 100)]) {
        let times = machine.run(&arguments).runs("microseconds");
        let one_run = [vec!["untimed"], vec!["timed"; reps]].concat();
        assert_eq!(machine.logged("launch"), one_run.repeat(2), "{arguments}");
        assert!(times.iter().all(|time| (time.as_f64().unwrap() - 2.0).abs() < 1e-3), "{times:?}");
    }
}
