//! `scripts/tests/run_all_test.sh` has the tests that go through the script.

#[test]
fn without_its_script_it_says_how_to_start_it() {
    let done = std::process::Command::new(env!("CARGO_BIN_EXE_run_all")).output().unwrap();
    assert_eq!(done.status.code(), Some(1));
    assert_eq!(done.stderr, b"error: start this with scripts/run_all.sh\n");
}
