//! Builds the stand-in libraries with rustc, and keeps them beside the test executables.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

const DRIVER: &str = include_str!("../stand_ins/driver.rs");
const NVRTC: &str = include_str!("../stand_ins/nvrtc.rs");

/// The driver library.
pub fn driver() -> Vec<u8> {
    // A real NVRTC calls private functions of any library that answers to `libcuda.so.1`.
    build(DRIVER, "libcuda.so", 0)
}

/// The name of every function that the driver library has.
pub fn driver_functions() -> Vec<&'static str> {
    let words = DRIVER.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let is_function = |word: &&str| {
        word.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let mut names: Vec<&str> = words.filter(is_function).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The file name and the contents of NVRTC `major`.42, and then of its builtins.
pub fn nvrtc(major: u32) -> [(String, Vec<u8>); 2] {
    let files =
        [(format!("libnvrtc.so.{major}"), NVRTC), (format!("libnvrtc-builtins.so.{major}.42"), "")];
    files.map(|(name, source)| (name.clone(), build(source, &name, major)))
}

/// `library` with `function` misspelt in its symbol table, so that it cannot be looked up.
pub fn without(mut library: Vec<u8>, function: &str) -> Vec<u8> {
    let name = format!("{function}\0");
    let start = library.windows(name.len()).position(|bytes| bytes == name.as_bytes()).unwrap();
    library[start] = b'_';
    library
}

fn build(source: &str, soname: &str, major: u32) -> Vec<u8> {
    let mut hasher = DefaultHasher::new();
    (source, soname).hash(&mut hasher);
    let folder = env::current_exe().unwrap().with_file_name("stand-ins");
    let library = folder.join(format!("{:016x}-{soname}", hasher.finish()));
    // Other threads wait for it. Other processes may build it too, so it is built aside and renamed.
    static BUILDING: Mutex<()> = Mutex::new(());
    let _turn = BUILDING.lock();
    if !library.exists() {
        fs::create_dir_all(&folder).unwrap();
        let scratch = tempfile::tempdir_in(&folder).unwrap();
        let [input, output] = ["stand_in.rs", "stand_in.so"].map(|name| scratch.path().join(name));
        fs::write(&input, source).unwrap();
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", "-Cpanic=abort"]);
        // With -Bsymbolic, its calls to itself do not go through the table that `without` changes.
        rustc.arg(format!("-Clink-arg=-Wl,-Bsymbolic,-soname,{soname}"));
        rustc.env("STAND_IN_MAJOR", major.to_string()).arg(input).arg("-o").arg(&output);
        assert!(rustc.status().unwrap().success(), "{soname} did not build");
        fs::rename(output, &library).unwrap();
    }
    fs::read(library).unwrap()
}
