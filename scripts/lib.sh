# What the scripts share. Source it; do not run it.
# shellcheck shell=bash disable=SC2034

# Numbers have a decimal point, and patterns match bytes, whatever the user's language.
LC_ALL=C

scripts=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
root=$(dirname -- "$scripts")

# In reading order.
samples=(base_texture simple_pitch_linear_texture simple_cubemap_texture texture_volume post_process)

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# An absolute path survives a change of folder, and never looks like a flag.
absolute() { if [[ $1 == /* ]]; then printf '%s\n' "$1"; else printf '%s\n' "$PWD/$1"; fi; }

# Cargo runs in the root, but a relative target folder is meant from where the user stands.
[[ -z ${CARGO_TARGET_DIR:-} ]] || CARGO_TARGET_DIR=$(absolute "$CARGO_TARGET_DIR")

# cargo_programs run|test ARGS...: builds, and prints the path of each program in place of running
# it. Asking cargo is the only way that follows every setting which can move the target folder.
cargo_programs() {
    (cd "$root" && cargo "$@" --locked --config 'target."cfg(all())".runner="realpath"')
}

# build PROFILE PACKAGE...: builds the programs, and prints the folder that holds them. Built one
# at a time, each gets the features that `cargo run -p` gives it, so neither undoes the other.
build() {
    local package program
    for package in "${@:2}"; do
        (cd "$root" && cargo build --locked --profile "$1" -p "$package") || return
    done
    program=$(cargo_programs run --quiet --profile "$1" -p "$package") || return
    dirname -- "$program"
}

build_samples() { build "$1" "${samples[@]}"; }

# build_example PROFILE NAME: builds an example that bench.sh needs, and prints its path.
build_example() { cargo_programs run --profile "$1" -p common --example "$2"; }

# nvrtc_major DRIVER CAPABILITY: the NVRTC for a driver ("12.4") and a GPU ("7.0"); either may be
# empty. Code from NVRTC 13 needs a CUDA 13 driver, and a GPU from sm_75 up.
nvrtc_major() {
    local driver=${1:-13.0} capability=${2:-7.5}
    if ((${driver%%.*} < 13 || ${capability/./} < 75)); then echo 12; else echo 13; fi
}

# library_path_with FOLDER: LD_LIBRARY_PATH with FOLDER first. An empty entry would mean ".".
library_path_with() { printf '%s\n' "$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; }

# listed LISTING LABEL: the rest of that line in a sample's `--list-devices`.
listed() { sed -n "s/^$2: //p" <<<"$1"; }

# nvrtc_in LISTING: the version of the NVRTC that would be used, if there is one.
nvrtc_in() { sed -nE 's/^Compiler: NVRTC ([0-9.]+) \(.*\)$/\1/p' <<<"$1"; }

# fetch_nvrtc_if_needed LISTING: fetches NVRTC if there is a GPU and no NVRTC that suits it.
# Putting it first also beats an unusable one on the system.
fetch_nvrtc_if_needed() {
    local capability driver folder
    capability=$(sed -nE 's/.*, compute capability ([0-9.]+),.* \(selected\)$/\1/p' <<<"$1")
    [[ -n $capability && -z $(nvrtc_in "$1") ]] || return 0
    driver=$(listed "$1" Driver)
    folder=$("$scripts/fetch_nvrtc.sh" "$(nvrtc_major "${driver#CUDA }" "$capability")") || return
    LD_LIBRARY_PATH=$(library_path_with "$folder")
    export LD_LIBRARY_PATH
}

# tests_named PREFIX: filters a test program's `--list` to the functions that start with PREFIX.
# The test runner's own filter matches anywhere, so `nvrtc_` would also pick `gpu_uses_nvrtc_12`.
tests_named() { sed -nE "s/^((.*::)?$1[^:]*): test\$/\\1/p"; }
