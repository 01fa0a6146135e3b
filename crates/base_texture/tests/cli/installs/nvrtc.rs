//! Finding NVRTC, and matching it to the driver and the GPU.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use testkit::{Machine, stand_ins};

use super::machine;
use crate::BINARY;

const WHEEL: &str = "lib/python3.12/site-packages/nvidia/cu13/lib";

fn no_nvrtc() -> Machine {
    Machine::with_driver(BINARY)
}

/// The stand-in compiles only if its builtins are loaded, so this shows that they were found too.
#[track_caller]
fn assert_uses(machine: &Machine, library: impl AsRef<Path>, code: &str) {
    let listing = machine.run("--list-devices").json();
    assert_eq!(listing["nvrtc"]["location"], *machine.path(library).to_string_lossy(), "{listing}");
    let outcome = machine.run("");
    assert_eq!(machine.logged("load"), [code; 2], "{outcome:#?}");
}

#[track_caller]
fn assert_finds_13_in(machine: Machine, folder: impl AsRef<Path>) {
    let library = folder.as_ref().join("libnvrtc.so.13");
    assert_uses(&machine.nvrtc(13, folder), library, "cubin sm_90 by 13.42");
}

#[test]
#[ignore = "needs a machine with no CUDA"]
fn bare_a_gpu_without_nvrtc_is_waived_with_what_to_do_and_where_we_looked() {
    let machine = no_nvrtc().set("CUDA_HOME", "/nowhere");
    for arguments in ["", "--backend gpu"] {
        let outcome = machine.run(arguments);
        let outcome = outcome.refuses(2, &["scripts/fetch_nvrtc.sh 13", "pip install nvidia-cuda"]);
        outcome.says(&["CUDA_HOME (/nowhere)", "CONDA_PREFIX (not set)", "cuda-textures/nvrtc"]);
    }
    assert!(machine.run("--list-devices").exits(0).json()["no_nvrtc"].is_string());
    let old_driver = machine.set("STAND_IN_VERSION", "12040");
    old_driver.run("").refuses(2, &["scripts/fetch_nvrtc.sh 12", "nvidia-cuda-nvrtc-cu12"]);
}

#[test]
fn it_is_found_on_the_loaders_path_and_in_a_named_toolkit() {
    assert_finds_13_in(no_nvrtc(), "lib");
    for variable in ["CUDA_HOME", "CUDA_PATH"] {
        for folder in ["cuda/lib64", "cuda/lib", "cuda/targets/x86_64-linux/lib"] {
            assert_finds_13_in(no_nvrtc().point(variable, "cuda"), folder);
        }
    }
}

#[test]
fn a_toolkit_may_have_any_name() {
    for name in
        ["CUDA [13] *", "工具包"].map(OsStr::new).into_iter().chain([OsStr::from_bytes(b"caf\xe9")])
    {
        assert_finds_13_in(no_nvrtc().point("CUDA_HOME", name), Path::new(name).join("lib64"));
    }
}

#[test]
#[ignore = "needs a machine with no CUDA"]
fn bare_it_is_found_in_conda_a_virtual_environment_and_the_cache() {
    assert_finds_13_in(no_nvrtc().point("CONDA_PREFIX", "env"), "env/lib");
    assert_finds_13_in(no_nvrtc().point("CONDA_PREFIX", "env"), format!("env/{WHEEL}"));
    assert_finds_13_in(no_nvrtc().point("VIRTUAL_ENV", "env"), format!("env/{WHEEL}"));
    assert_finds_13_in(no_nvrtc(), ".cache/cuda-textures/nvrtc/13/nvidia/cu13/lib");
    let moved_cache = no_nvrtc().point("XDG_CACHE_HOME", "moved");
    assert_finds_13_in(moved_cache, "moved/cuda-textures/nvrtc/13/nvidia/cu13/lib");
}

#[test]
#[ignore = "needs a machine with no CUDA"]
fn bare_it_is_found_among_the_active_pythons_packages() {
    let asked = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    let answer = asked.expect("this test needs python3");
    let python = OsStr::from_bytes(answer.stdout.trim_ascii_end());
    let machine = no_nvrtc().link("bin/python3", python).point("PYTHONPATH", "site");
    assert_finds_13_in(machine, "site/nvidia/cu13/lib");
}

/// Machines whose first NVRTC is broken, on the loader's path or off it, each with the reason.
fn with_a_broken_nvrtc() -> Vec<(Machine, &'static str)> {
    let [(name, library), (builtins_name, builtins)] = stand_ins::nvrtc(13);
    let half = |bytes: &[u8]| bytes[..bytes.len() / 2].to_vec();
    let mut machines = Vec::new();
    for folder in ["lib", "broken/lib"] {
        let whole = || no_nvrtc().point("CUDA_HOME", "broken").nvrtc(13, folder);
        let with = |name: &str, bytes: Vec<u8>| whole().file(format!("{folder}/{name}"), bytes);
        let no_builtins = whole();
        std::fs::remove_file(no_builtins.path(folder).join(&builtins_name)).unwrap();
        machines.extend([
            (with(&name, b"<html>Not found</html>".to_vec()), "libnvrtc.so.13: "),
            (with(&name, half(&library)), "the file is cut off"),
            (with(&name, stand_ins::without(library.clone(), "nvrtcGetCUBIN")), "nvrtcGetCUBIN"),
            (with(&builtins_name, half(&builtins)), "builtins.so.13.42 does not load"),
            (no_builtins, "builtins.so.13.42 is not beside it"),
        ]);
    }
    machines
}

#[test]
fn a_broken_one_is_passed_over() {
    for (machine, _) in with_a_broken_nvrtc() {
        let machine = machine.point("CUDA_PATH", "good").nvrtc(12, "good/lib");
        assert_uses(&machine, "good/lib/libnvrtc.so.12", "cubin sm_90 by 12.42");
    }
}

#[test]
#[ignore = "needs a machine with no CUDA"]
fn bare_with_no_other_the_broken_one_is_named_with_the_reason() {
    for (machine, reason) in with_a_broken_nvrtc() {
        let outcome = machine.run("").refuses(2, &["lib/libnvrtc.so.13", reason]);
        assert_eq!(outcome.stderr.matches("Passed over").count(), 1, "{outcome:#?}");
    }
}

#[test]
#[ignore = "needs a machine with no CUDA"]
fn bare_one_newer_than_the_driver_is_an_error_that_names_the_one_to_fetch() {
    let outcome = machine().set("STAND_IN_VERSION", "12040").run("");
    outcome.refuses(1, &["NVRTC 13.42", "newer than the driver", "12.4", "fetch_nvrtc.sh 12"]);
}

#[test]
fn one_that_suits_beats_a_newer_one_even_on_the_loaders_path() {
    let needs_12 = [("STAND_IN_VERSION", "12040", 90), ("STAND_IN_DEVICES", "7,0,80,1530000", 70)];
    for (variable, value, architecture) in needs_12 {
        let machine = machine().nvrtc(13, "lib").link("lib/libnvrtc.so", "libnvrtc.so.13");
        let machine = machine.nvrtc(12, "old/lib").point("CUDA_PATH", "old").set(variable, value);
        let code = format!("cubin sm_{architecture} by 12.42");
        assert_uses(&machine, "old/lib/libnvrtc.so.12", &code);
    }
}

#[test]
fn a_gpu_newer_than_nvrtc_gets_ptx() {
    let machine = machine().set("STAND_IN_DEVICES", "15,0,200,2000000");
    assert_uses(&machine, "toolkit/lib64/libnvrtc.so.13", "ptx compute_120 by 13.42");
}

#[test]
fn a_gpu_older_than_nvrtc_supports_is_an_error() {
    let kepler = machine().nvrtc(12, "lib").set("STAND_IN_DEVICES", "3,5,15,875000");
    kepler.run("").refuses(1, &["supports sm_50 and later", "sm_35", "Use a newer GPU"]);
}

#[test]
#[ignore = "needs a machine with no CUDA"]
fn bare_a_gpu_too_old_for_13_names_the_one_to_fetch() {
    let volta = machine().set("STAND_IN_DEVICES", "7,0,80,1530000");
    volta.run("").refuses(1, &["supports sm_75 and later", "sm_70", "fetch_nvrtc.sh 12"]);
}
