//! One binary with each of NVIDIA's real wheels, which are never on the loader's path.
//!
//! `NVRTC_12_DIR` and `NVRTC_13_DIR` name the folders that hold their libraries.

use std::{env, fs};

use testkit::Machine;

use crate::BINARY;

const PACKAGES: [(u32, &str); 2] = [(12, "cuda_nvrtc"), (13, "cu13")];

/// `point` leads the machine to the folder of the wheel's package.
fn assert_both_compile(point: fn(Machine, &str) -> Machine) {
    for (major, package) in PACKAGES {
        let variable = format!("NVRTC_{major}_DIR");
        let folder = env::var_os(&variable).unwrap_or_else(|| panic!("{variable} is not set"));
        let folder = fs::canonicalize(folder).unwrap();
        let package = format!("env/lib/python3.12/site-packages/nvidia/{package}");

        let machine = Machine::with_driver(BINARY).link(&format!("{package}/lib"), &folder);
        let machine = point(machine, &package);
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
fn nvrtc_12_and_13_compile_from_cuda_home() {
    assert_both_compile(|machine, package| machine.point("CUDA_HOME", package));
}

/// A toolkit in the system's folders would outrank these.
#[test]
#[ignore = "needs a machine with no CUDA"]
fn bare_12_and_13_compile_from_a_virtual_environment() {
    assert_both_compile(|machine, _| machine.point("VIRTUAL_ENV", "env"));
}
