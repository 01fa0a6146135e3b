//! A rule for the samples' source. They lie outside this package, so `cargo package` leaves this out.

use std::fs;

#[test]
fn a_sample_is_unsafe_only_to_launch_or_to_ask_for_fewer_work_queues() {
    let here = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let paths: Vec<_> = glob::glob(&format!("{here}/../crates/*/src/**/*.rs")).unwrap().collect();
    assert!(!paths.is_empty());
    for path in paths.into_iter().map(Result::unwrap) {
        let text = fs::read_to_string(&path).unwrap();
        let code: String =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        assert!(!code.contains("sys::") && !code.contains("launch_builder"), "{path:?}");
        for block in code.split("unsafe").skip(1) {
            let callee = block.split('(').next().unwrap();
            let is_known =
                callee.ends_with(".launch") || callee.ends_with("::use_fewer_work_queues");
            assert!(is_known && !callee.contains(';'), "{path:?}: {callee}");
        }
    }
}
