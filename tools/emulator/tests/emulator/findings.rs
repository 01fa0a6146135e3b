//! What the checks find within a launch, and what they leave alone.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::scene;

const MISTAKES: &str = include_str!("kernels/findings.cu");
const CORRECT: &str = include_str!("kernels/correct.cu");
const TEMPLATE: &str = "_ZN5image3sumILi3EEEv5Scene";

fn kernels(source: &str) -> impl Iterator<Item = &str> {
    source.split("KERNEL(").skip(1).filter_map(|rest| rest.split(')').next())
}

/// What was printed for each kernel, which ends in how its launch went. The mode is fixed for a
/// process, so the `test` runs again in one of its own, and there this gives `None`.
fn run(
    test: &str,
    mode: &str,
    source: &str,
    names: &[&str],
) -> Result<Option<HashMap<String, String>>> {
    const MODE: &str = "EMULATOR_TEST_MODE";
    if let Ok(wanted) = env::var(MODE) {
        if wanted == mode {
            let (stream, module) = scene::load("kernels.cu", source)?;
            for name in names {
                eprintln!("kernel: {name}");
                match scene::launch(&stream, &module, name, true)? {
                    Ok(()) => eprintln!("passed"),
                    Err(error) => eprintln!("failed: {}", error.to_string().replace('\n', " ")),
                }
            }
        }
        return Ok(None);
    }
    let mut command = Command::new(env::current_exe()?);
    command.args(["--ignored", "--exact", "--nocapture", &format!("findings::{test}")]);
    let output = command.env(MODE, mode).env("CUDA_EMULATOR_CHECKS", mode).output()?;
    let stderr = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{stderr}");
    let mut printed = HashMap::<String, String>::new();
    for (name, text) in stderr.split("kernel: ").filter_map(|part| part.split_once('\n')) {
        *printed.entry(name.into()).or_default() += text;
    }
    Ok(Some(printed))
}

/// The lines of a kernel that a comment marks.
fn marked_lines(name: &str) -> BTreeSet<String> {
    let start = format!("KERNEL({name})");
    let lines = (1..).zip(MISTAKES.lines()).skip_while(|(_, line)| !line.starts_with(&start));
    let own = lines.take_while(|(_, line)| !line.is_empty());
    own.filter(|(_, line)| line.ends_with("// here"))
        .map(|(n, _)| format!("kernels.cu:{n}"))
        .collect()
}

/// The `.cu` lines that one finding names.
fn named_lines(finding: &str) -> BTreeSet<String> {
    let parties = finding.lines().filter(|line| line.starts_with("    block"));
    parties.filter_map(|line| line.rsplit(' ').next()).map(String::from).collect()
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_mistakes_fail_a_strict_launch_with_their_kind_and_both_lines() -> Result<()> {
    // Each kind lasts up to the next.
    let kinds = [
        ("neighbour_without_a_barrier", "a race in shared memory"),
        ("total_from_each_block", "a race in global memory"),
        ("texture_blends_in_a_neighbours_texel", "a race between a texture and a write"),
        ("maximum_of_a_half_filled_tile", "a use of shared memory that nothing wrote"),
        ("global_counter_never_cleared", "a use of memory that nothing wrote"),
        ("return_before_a_warp_sum", "a use of a shuffle from a thread that has exited"),
        ("caller_outside_its_mask", "a thread is outside the mask"),
        ("a_barrier_in_each_branch", "threads of one block wait at different barriers"),
    ];
    let test = "emulated_mistakes_fail_a_strict_launch_with_their_kind_and_both_lines";
    let names = Vec::from_iter(kernels(MISTAKES));
    let Some(printed) = run(test, "strict", MISTAKES, &names)? else { return Ok(()) };
    let (mut kind, mut wrong) = ("", String::new());
    for name in names {
        kind = kinds.iter().find(|(first, _)| *first == name).map_or(kind, |found| found.1);
        let text = &printed[name];
        let is_it =
            |found: &str| found.starts_with(kind) && named_lines(found) == marked_lines(name);
        let is_found = text.split("emulator: error: ").any(is_it);
        if !(is_found && text.contains("\n    fix: ") && text.contains("\nfailed: ")) {
            wrong += &format!("{name} should give {kind} at {:?}:\n{text}\n", marked_lines(name));
        }
    }
    ensure!(wrong.is_empty(), "{wrong}");
    Ok(())
}

/// The flag makes two cores reach the read and the write at the same moment, now and then.
#[test]
#[ignore = "needs the emulator"]
fn emulated_race_between_two_cores_is_found_every_time() -> Result<()> {
    let test = "emulated_race_between_two_cores_is_found_every_time";
    let names = ["data_written_after_its_flag"; 3000];
    let Some(printed) = run(test, "strict", MISTAKES, &names)? else { return Ok(()) };
    let found = printed[names[0]].lines().filter(|line| line.starts_with("failed: ")).count();
    assert_eq!(found, names.len());
    Ok(())
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_correct_kernels_get_no_finding() -> Result<()> {
    let (test, names) =
        ("emulated_correct_kernels_get_no_finding", Vec::from_iter(kernels(CORRECT)));
    let Some(printed) = run(test, "strict", CORRECT, &names)? else { return Ok(()) };
    let wrong = names.iter().map(|&name| &printed[name]).filter(|text| *text != "passed\n");
    let wrong: String = wrong.cloned().collect();
    ensure!(wrong.is_empty(), "{wrong}");
    Ok(())
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_findings_warn_once_by_default_and_can_be_turned_off() -> Result<()> {
    let test = "emulated_findings_warn_once_by_default_and_can_be_turned_off";
    let (name, names) = ("neighbour_without_a_barrier", ["neighbour_without_a_barrier", TEMPLATE]);
    let twice = |mode| run(test, mode, MISTAKES, &names.repeat(2));
    let (Some(warned), Some(unchecked)) = (twice("")?, twice("off")?) else { return Ok(()) };
    assert!(unchecked.values().all(|text| text == "passed\npassed\n"), "{unchecked:?}");

    // Any block may be the first to find it.
    let text = (1..4).fold(warned[name].clone(), |text, block| {
        text.replace(&format!("block [{block},"), "block [0,")
    });
    let expected = format!(
        "emulator: warning: a race in shared memory: at byte 0 of the shared variable tile
    block [0, 0, 0], thread [0, 0, 0] writes, in kernel {name} at kernels.cu:9
    block [0, 0, 0], thread [1, 0, 0] reads, in kernel {name} at kernels.cu:10
    fix: put __syncthreads() between the two, or __syncwarp() if one warp does both
passed\npassed\n"
    );
    assert_eq!(text, expected);
    assert!(warned[TEMPLATE].contains("in kernel image::sum<3> at"), "{}", warned[TEMPLATE]);
    Ok(())
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_grid_barrier_asks_for_a_cooperative_launch() -> Result<()> {
    // The fault breaks the context, which other tests share.
    if env::var_os("EMULATOR_TEST_CHILD").is_some() {
        let (stream, module) = scene::load("kernels.cu", CORRECT)?;
        let error =
            scene::launch(&stream, &module, "grid_barrier", false)?.unwrap_err().to_string();
        ensure!(error.contains("not cooperative: use launch_cooperative"), "{error}");
        return Ok(());
    }
    let mut command = Command::new("env");
    command.env("EMULATOR_TEST_CHILD", "1");
    let output =
        crate::again(command, "findings::emulated_grid_barrier_asks_for_a_cooperative_launch")?;
    let stderr = String::from_utf8(output.stderr)?;
    ensure!(output.status.success() && stderr.contains("as grid.sync() does"), "{stderr}");
    Ok(())
}
