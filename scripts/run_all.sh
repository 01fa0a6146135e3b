#!/usr/bin/env bash
# Builds and runs the five samples, and prints one summary.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"

usage() {
    cat <<'END'
Builds and runs the five samples, and prints one summary.

Usage: run_all.sh [OPTIONS]

  --backend auto|gpu|cpu     Where to run. auto takes the CPU only if the machine has no GPU
  --device N                 The GPU to use, which implies --backend gpu [default: the fastest]
  --emulate                  Run the real kernels with no GPU, through emulate.sh
  --kernel tuned|simple|all  Which kernels to run [default: tuned]
  --reps N                   Timed launches on the GPU, after a warm-up
  --output DIR               Save each sample's picture as DIR/NAME.png
  --json                     Print one JSON object: {"passed":..,"samples":[..]}
  --help                     Print this

With a GPU but no NVRTC, it runs fetch_nvrtc.sh first.
The exit code is 1 if any sample failed, else 2 if any was waived, else 0.
END
}

json=false wrapper=()
for argument; do
    case $argument in
        -h | -help | --help) usage; exit ;;
        -json | --json) json=true ;;
        -emulate | --emulate) wrapper=("$scripts/emulate.sh") ;;
    esac
done

# Like `die`, but keeps the promise that --json prints an object. The text needs no escapes.
give_up() {
    ! $json || printf '{"passed":false,"samples":[],"error":"%s"}\n' "$1"
    die "$1"
}

bin=$root/bin
if [[ -f $root/Cargo.toml ]]; then
    have cargo || give_up "cargo was not found; install Rust from https://rustup.rs"
    bin=$(build dev "${samples[@]}" run_all) || give_up "the build failed"
fi
((${#wrapper[@]} == 0)) || "${wrapper[@]}" true || give_up "the emulator could not be set up"
RUN_ALL_SCRIPTS=$scripts RUN_ALL_SAMPLES=${samples[*]} exec "${wrapper[@]}" "$bin/run_all" "$@"
