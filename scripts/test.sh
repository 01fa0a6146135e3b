#!/usr/bin/env bash
# Runs every test that this machine can run, and says which it could not.
#
# Tests that need more than Rust are ignored by a plain `cargo test`, and found here by name:
#   #[ignore = "needs NVRTC"]  fn nvrtc_...
#   #[ignore = "needs a GPU"]  fn gpu_...
#   #[ignore = "needs a machine with no CUDA"]  fn bare_...
# graphics_tests.sh has the names of those that need OpenGL.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=scripts/graphics_tests.sh
source "$scripts/graphics_tests.sh"

case ${1-} in
    '') ;;
    -h | -help | --help)
        echo "Usage: test.sh"
        echo "Fetches NVRTC 12 and 13, and runs every test that this machine can run."
        exit
        ;;
    *) die "unknown argument '$1'; try --help" ;;
esac
cd "$root"

summary=() status=0
note() { summary+=("$*"); }
fail() { note "FAILED: $*"; status=1; }

# stage TITLE COMMAND...: a failure does not stop the later stages.
stage() {
    printf '\n==> %s\n' "$1"
    if "${@:2}"; then note "passed: $1"; else fail "$1"; fi
}

# A laptop may be offline, but CI must not go green without these tests.
skip_for_want_of_nvrtc() {
    note "skipped: $*"
    [[ ${CI:-} != true ]] || fail "CI may not skip tests for want of NVRTC"
}

cargo_test() { cargo test --locked --no-fail-fast "$@"; }

# With no names at all, the test runner would run every ignored test.
run_ignored() { (($# == 0)) || cargo_test --tests -- --ignored --exact "$@"; }

# run_with_nvrtc MAJOR FOLDER
run_with_nvrtc() (
    LD_LIBRARY_PATH=$(library_path_with "$2")
    export LD_LIBRARY_PATH
    # These tests only compile, so the GPUs are hidden: one that this NVRTC does not suit is no fault.
    answer=$(CUDA_VISIBLE_DEVICES='' "$bin/${samples[0]}" --list-devices)
    [[ $(nvrtc_in "$answer") == "$1".* ]] || die "NVRTC $1 should have answered: $answer"
    listed "$answer" Compiler
    run_ignored "${nvrtc_tests[@]}"
)

unfetched=''
NVRTC_12_DIR=$("$scripts/fetch_nvrtc.sh" 12) || unfetched=12
NVRTC_13_DIR=$("$scripts/fetch_nvrtc.sh" 13) || unfetched+="${unfetched:+ and }13"
export NVRTC_12_DIR NVRTC_13_DIR

# One build serves every stage. The samples are a part of it, and lie above the tests' programs.
programs=$(cargo_programs test --tests) || die "the build failed"
bin=${programs%%$'\n'*} bin=${bin%/*/*}
ignored=$(cargo_test --quiet --tests -- --ignored --list) || die "the tests could not be listed"
mapfile -t nvrtc_tests < <(tests_named nvrtc_ <<<"$ignored")
mapfile -t gpu_tests < <(tests_named gpu_ <<<"$ignored")
mapfile -t bare_tests < <(tests_named bare_ <<<"$ignored")
if strays=$(grep ': test$' <<<"$ignored" | grep -vE '^(.*::)?(nvrtc|gpu|bare|opengl|window|interop)_[^:]*: test$'); then
    fail "an ignored test must be named nvrtc_*, gpu_* or bare_*, or as graphics_tests.sh says, or it never runs:"$'\n'"$strays"
fi

stage "tests that need neither NVRTC nor a GPU" cargo_test

# These play machines that lack a driver or NVRTC, and the system's own cannot be hidden from them.
system=$(env -i HOME=/nonexistent PATH=/nonexistent "$bin/${samples[0]}" --list-devices) || system=''
if [[ -n $unfetched ]]; then
    skip_for_want_of_nvrtc "${#bare_tests[@]} tests of missing libraries, which need both wheels"
elif [[ $(listed "$system" "No GPU") == 'no CUDA driver'* && -z $(nvrtc_in "$system") ]]; then
    stage "${#bare_tests[@]} tests of missing libraries" run_ignored "${bare_tests[@]}"
else
    note "skipped: ${#bare_tests[@]} tests of missing libraries, because CUDA is installed system-wide"
fi

# Some of these tests load both versions, so one wheel is not enough.
if [[ -n $unfetched ]]; then
    skip_for_want_of_nvrtc "${#nvrtc_tests[@]} NVRTC tests, because NVRTC $unfetched could not be fetched"
else
    stage "${#nvrtc_tests[@]} tests with NVRTC 12" run_with_nvrtc 12 "$NVRTC_12_DIR"
    stage "${#nvrtc_tests[@]} tests with NVRTC 13" run_with_nvrtc 13 "$NVRTC_13_DIR"
fi

if ! listing=$("$bin/${samples[0]}" --list-devices); then
    fail "${#gpu_tests[@]} GPU tests, because the GPUs could not be listed"
elif [[ -n $(listed "$listing" "No GPU") ]]; then
    note "skipped: ${#gpu_tests[@]} GPU tests, because $(listed "$listing" "No GPU")"
elif ! fetch_nvrtc_if_needed "$listing"; then
    skip_for_want_of_nvrtc "${#gpu_tests[@]} GPU tests, because NVRTC could not be fetched"
else
    stage "${#gpu_tests[@]} GPU tests" run_ignored "${gpu_tests[@]}"
fi

graphics_stages "$bin"

RUN_ALL=$bin/run_all stage "tests of the scripts and of installing" "$scripts/tests/run.sh"

printf '\n==> Summary\n'
printf '%s\n' "${summary[@]}"
((status == 0))
