//! One binary with each of NVIDIA's real wheels, which are never on the loader's path.
//!
//! `NVRTC_12_DIR` and `NVRTC_13_DIR` name the folders that hold their libraries.

use std::{env, fs};

use testkit::Machine;

use super::is_skipped_for_a_real;
use crate::BINARY;

fn assert_compiles_with(major: u32, package: &str) {
    let variable = format!("NVRTC_{major}_DIR");
    let folder = env::var_os(&variable).unwrap_or_else(|| panic!("{variable} is not set"));
    let folder = fs::canonicalize(folder).unwrap();
    let package = format!("env/lib/python3.12/site-packages/nvidia/{package}");

    // A real toolkit outranks a virtual environment, but not `CUDA_HOME`.
    let mut ways = vec![("CUDA_HOME", package.as_str())];
    ways.extend((!is_skipped_for_a_real("nvrtc")).then_some(("VIRTUAL_ENV", "env")));
    for (variable, place) in ways {
        let machine = Machine::with_driver(BINARY).link(&format!("{package}/lib"), &folder);
        let machine = machine.point(variable, place);
        let nvrtc = &machine.run("--list-devices").json()["nvrtc"];
        let library = machine.path(format!("{package}/lib/libnvrtc.so.{major}"));
        assert_eq!(nvrtc["location"], library.to_str().unwrap());
        assert!(nvrtc["version"].as_str().unwrap().starts_with(&format!("{major}.")));

        let outcome = machine.run("");
        assert_eq!(machine.logged("load"), ["ELF"; 2], "{outcome:#?}");
        let machine = machine.set("STAND_IN_DEVICES", "99,0,1,1");
        let outcome = machine.run("");
        assert_eq!(machine.logged(".visible .entry copy_array").len(), 2, "no PTX: {outcome:#?}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_12_is_found_in_its_wheel_and_compiles() {
    assert_compiles_with(12, "cuda_nvrtc");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_13_is_found_in_its_wheel_and_compiles() {
    assert_compiles_with(13, "cu13");
}
