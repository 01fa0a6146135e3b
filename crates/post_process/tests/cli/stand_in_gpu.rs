//! The blur on a GPU whose kernels do nothing.

use testkit::Machine;

use crate::BINARY;

#[test]
fn kernels_that_do_nothing_fail() {
    for texel in ["u8", "f16", "f32"] {
        let (machine, arguments) =
            (Machine::complete(BINARY), format!("--size 9x5 --texel {texel}"));
        machine.assert_idle_kernels_fail(&arguments, &["blur"; 2], &["simple", "tuned"]);
    }
}

#[test]
fn a_sampled_check_fails_too_and_gives_plain_values() {
    let outcome = Machine::complete(BINARY).run("--size 256x256 --radius 72").exits(1);
    let run = &outcome.json()["runs"][0];
    assert!(run["checked"].as_u64().unwrap() < 256 * 256);
    assert_eq!(run["mismatches"], run["checked"]);
    let failure = run["failure"].as_str().unwrap();
    assert!(failure.contains("first at [0, 0]: expected ["), "{failure}");
    assert!(failure.ends_with("got [255, 0, 255, 0]"), "{failure}");
}

#[test]
fn the_driver_is_asked_for_two_work_queues() {
    let machine = Machine::complete(BINARY);
    machine.run("--size 9x5 --no-verify").exits(0);
    assert_eq!(machine.logged("queues")[0], "2");
}

#[test]
fn the_default_is_20_timed_launches() {
    let machine = Machine::complete(BINARY);
    machine.run("--size 9x5 --no-verify").exits(0);
    assert_eq!(machine.logged("launch timed").len(), 20);
}

#[test]
fn a_kernel_that_cannot_take_the_job_is_skipped_under_all_and_an_error_by_name() {
    let (machine, job) = (Machine::complete(BINARY), "--size 9x5 --radius 256 --no-verify");
    let outcome = machine.run(&format!("{job} --kernel all")).exits(0);
    assert_eq!(outcome.runs("kernel"), ["tuned"]);
    assert_eq!(outcome.json()["skipped"][0]["kernel"], "simple");
    machine.run(&format!("{job} --kernel simple")).refuses(1, &["shared memory"]);
}

#[test]
fn if_no_kernel_can_take_the_job_each_says_why() {
    let machine = Machine::complete(BINARY).set("STAND_IN_SHARED", "1");
    let outcome = machine.run("--size 9x5 --radius 64 --kernel all");
    outcome.refuses(1, &["the simple kernel needs", "the tuned kernel needs"]);
}
