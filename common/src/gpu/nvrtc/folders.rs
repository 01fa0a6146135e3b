//! The folders where NVRTC may be installed.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The variable that lists folders for the system's library loader.
pub(super) const LOADER_PATH: &str = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };

/// Where libraries lie below a toolkit or a conda prefix.
const LIBRARY_FOLDERS: &[&str] = if cfg!(windows) {
    &["bin", "bin/x64", "Library/bin", "Library/bin/x64"]
} else {
    &["lib64", "lib", "targets/*/lib"]
};

const TOOLKITS: &[&str] = if cfg!(windows) {
    &["C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*"]
} else {
    &["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"]
};

/// Where NVIDIA's wheels put libraries, below `site-packages`.
const WHEEL_FOLDERS: &[&str] =
    if cfg!(windows) { &["nvidia/*/bin", "nvidia/*/bin/x86_64"] } else { &["nvidia/*/lib"] };

const SITE_PACKAGES: &str =
    if cfg!(windows) { "Lib/site-packages" } else { "lib/python3*/site-packages" };

/// This project's folder in the user's cache.
pub(super) fn cache() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("cuda-textures"))
}

/// The places that [`search`] covers, in words.
pub(super) fn description() -> String {
    let variable = |name: &str| match env::var_os(name) {
        Some(value) => format!("{name} ({})", value.display()),
        None => format!("{name} (not set)"),
    };
    let mut places = [LOADER_PATH, "CUDA_HOME", "CUDA_PATH"].map(variable).to_vec();
    places.extend(TOOLKITS.iter().map(|&toolkit| toolkit.to_owned()));
    places.extend(["CONDA_PREFIX", "VIRTUAL_ENV"].map(variable));
    places.extend(cache().map(|cache| cache.join("nvrtc").display().to_string()));
    places.extend(["the active Python's packages", "the system's libraries"].map(String::from));
    places.join(", ")
}

/// The folders to try, best first. Python is started only if the search gets that far.
pub(super) fn search() -> impl Iterator<Item = PathBuf> {
    let mut folders: Vec<PathBuf> = env::var_os(LOADER_PATH)
        .map(|list| env::split_paths(&list).filter(|path| path.is_dir()).collect())
        .unwrap_or_default();

    let toolkits = roots(&["CUDA_HOME", "CUDA_PATH"])
        .chain(TOOLKITS.iter().flat_map(|pattern| matching(pattern)))
        .chain(roots(&["CONDA_PREFIX"]));
    folders.extend(toolkits.flat_map(|root| below(&root, LIBRARY_FOLDERS)));

    let fetched = cache().into_iter().flat_map(|cache| below(&cache, &["nvrtc/*"]));
    let sites = roots(&["CONDA_PREFIX", "VIRTUAL_ENV"])
        .flat_map(|root| below(&root, &[SITE_PACKAGES]))
        .chain(fetched);
    folders.extend(sites.flat_map(|site| below(&site, WHEEL_FOLDERS)));

    let python_sites = std::iter::once_with(python_path).flatten();
    folders.into_iter().chain(python_sites.flat_map(|site| below(&site, WHEEL_FOLDERS)))
}

/// What matches any of `patterns` below `root`, whose own name is taken literally.
pub(super) fn below(root: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(&root.to_string_lossy());
    patterns.iter().flat_map(|pattern| matching(&format!("{root}/{pattern}"))).collect()
}

/// The paths that match, backwards, so that later versions come first.
fn matching(pattern: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = glob::glob(pattern).into_iter().flatten().flatten().collect();
    paths.reverse();
    paths
}

fn roots(variables: &[&str]) -> impl Iterator<Item = PathBuf> {
    variables.iter().filter_map(env::var_os).filter(|root| !root.is_empty()).map(PathBuf::from)
}

/// `sys.path` of the active Python, less the current folder, which is no place to load code from.
fn python_path() -> Vec<PathBuf> {
    let ask = |python| {
        let script = "import sys; print(*sys.path, sep='\\n')";
        let mut command = Command::new(python);
        command.args(["-c", script]).env("PYTHONIOENCODING", "utf-8").stdin(Stdio::null());
        command.output().ok().filter(|output| output.status.success())
    };
    let Some(output) = ["python3", "python"].into_iter().find_map(ask) else { return Vec::new() };
    let listing = String::from_utf8_lossy(&output.stdout);
    listing.lines().map(PathBuf::from).filter(|path| path.is_absolute()).collect()
}
