//! The disk cache of compiled kernels.

use std::fs;

use testkit::Machine;

use super::machine;

/// How often a run compiles. Either way, the driver must get whole code.
#[track_caller]
fn compiles(machine: &Machine) -> usize {
    assert_eq!(machine.run("").stderr, "");
    assert_eq!(machine.logged("load"), ["cubin sm_90 by 13.42"; 2]);
    machine.logged("compile").len()
}

#[test]
fn only_the_first_run_compiles() {
    let machine = machine();
    // Each of the sample's two kernels is named in a compile of its own.
    assert_eq!([compiles(&machine), compiles(&machine)], [2, 0]);
}

#[test]
fn a_damaged_entry_is_compiled_again_and_mended() {
    let machine = machine();
    compiles(&machine);
    let mut entries = fs::read_dir(machine.path(".cache/cuda-textures/kernels")).unwrap();
    let entry = entries.next().unwrap().unwrap().path();
    let whole = fs::read(&entry).unwrap();
    for damaged in [&[], &whole[..whole.len() - 5], &whole.to_ascii_uppercase()] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!([compiles(&machine), compiles(&machine)], [1, 0]);
    }
}

#[test]
fn an_unwritable_cache_only_costs_the_compiles() {
    // A file in the folder's place stops root too, as permissions would not.
    let machine = machine().file(".cache", "");
    assert_eq!([compiles(&machine), compiles(&machine)], [2, 2]);
}

#[test]
fn code_for_another_gpu_or_from_another_nvrtc_is_not_reused() {
    let machine = machine();
    compiles(&machine);
    let machine = machine.set("STAND_IN_DEVICES", "8,0,108,1410000");
    machine.run("");
    assert_eq!(machine.logged("load"), ["cubin sm_80 by 13.42"; 2]);
    let machine = machine.nvrtc(12, "lib");
    machine.run("");
    assert_eq!(machine.logged("load"), ["cubin sm_80 by 12.42"; 2]);
}
