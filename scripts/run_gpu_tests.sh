#!/usr/bin/env bash
# Runs the GPU tests and the examples in an archive from `dist.sh --with-tests`.
set -euo pipefail
shopt -s nullglob
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=scripts/graphics_tests.sh
source "$scripts/graphics_tests.sh"

case ${1-} in
    '') ;;
    -h | -help | --help)
        echo "Usage: run_gpu_tests.sh"
        echo "Runs the GPU tests and the examples in an archive from dist.sh --with-tests."
        echo "The exit code is 0 if all passed, 2 if there is no GPU or no NVRTC, and else 1."
        exit
        ;;
    *) die "unknown argument '$1'; try --help" ;;
esac
programs=("$root"/tests/*)
((${#programs[@]})) || die "$root/tests holds no tests; in a checkout, run scripts/test.sh"

waive() { say "waived: $*"; exit 2; }
listing=$("$root/bin/${samples[0]}" --list-devices) || die "cannot list the GPUs"
[[ -z $(listed "$listing" "No GPU") ]] || waive "$(listed "$listing" "No GPU")"
fetch_nvrtc_if_needed "$listing" || waive "NVRTC could not be fetched"

# As under cargo, these tell a test where the samples are.
for sample in "${samples[@]}"; do export "CARGO_BIN_EXE_$sample=$root/bin/$sample"; done
export EMULATE=$scripts/emulate.sh

summary=() passed=0 failed=0

# run TITLE COMMAND...
run() {
    printf '\n==> %s\n' "$1"
    if "${@:2}"; then
        summary+=("passed: $1") passed=$((passed + 1))
    else
        summary+=("FAILED: $1 (exit code $?)") failed=$((failed + 1))
    fi
}

# The tests run one at a time, since some watch the free memory of the device.
# OpenGL goes first: graphics_tests.sh says why.
for kind in interop_ interop_window_ gpu_; do
    why=''
    [[ $kind == gpu_ ]] || why=$(graphics_obstacle "$kind" "$root/bin")
    if [[ -n $why ]]; then
        summary+=("skipped: ${graphics_titles[$kind]}, because $why")
        continue
    fi
    for program in "${programs[@]}"; do
        mapfile -t names < <("$program" --ignored --list | tests_of_kind "$kind")
        ((${#names[@]})) || continue
        run "tests/${program##*/} $kind*" "$program" --ignored --test-threads=1 --exact "${names[@]}"
    done
done
for program in "$root"/examples/*; do
    # The probe is a tool that waits for questions, not a program that checks itself.
    [[ $program == */probe ]] || run "examples/${program##*/}" "$program"
done

printf '\n==> Summary\n'
printf '%s\n' "${summary[@]}" "$passed passed, $failed failed"
((failed == 0))
