#!/usr/bin/env bash
# Runs every test that this machine can run, and says which it could not.
#
# Tests that need more than Rust are ignored by a plain `cargo test`, and found here by name:
#   #[ignore = "needs NVRTC"]  fn nvrtc_...
#   #[ignore = "needs a GPU"]  fn gpu_...           with no GPU, these run under the emulator
#   #[ignore = "needs a GPU"]  fn gpu_card_...      but for these, of timing or of the card itself
#   #[ignore = "needs the emulator"]  fn emulated_...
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

wrapper=() features=()
! can_test_windows || features=(--features window)
cargo_test() { "${wrapper[@]}" cargo test --locked --no-fail-fast "${features[@]}" "$@"; }

# With no names at all, the test runner would run every ignored test.
run_ignored() { (($# == 0)) || cargo_test --tests -- --ignored --exact "$@"; }

# Only the tests that share a GPU must take turns.
on_all_cores() { RUST_TEST_THREADS=$(nproc) "$@"; }

# run_emulated FOLDER NAME...: runs these tests under the emulator, with the NVRTC in that folder.
run_emulated() {
    local wrapper=(env "LD_LIBRARY_PATH=$(library_path_with "$1")" "$scripts/emulate.sh")
    run_ignored "${@:2}"
}

# These check their own results. The others measure speed, or wait for questions.
examples=(frames from_slice layered mip_chain rotate surface)
run_examples_emulated() {
    local name result=0
    cargo build --locked --profile test "${features[@]}" --examples || return
    for name in "${examples[@]}"; do "$scripts/emulate.sh" "$bin/examples/$name" || result=1; done
    return "$result"
}

# run_with_nvrtc MAJOR FOLDER
run_with_nvrtc() (
    LD_LIBRARY_PATH=$(library_path_with "$2")
    export LD_LIBRARY_PATH
    # These tests only compile, so the GPUs are hidden: one that this NVRTC does not suit is no fault.
    answer=$(CUDA_VISIBLE_DEVICES='' "$bin/${samples[0]}" --list-devices)
    [[ $(nvrtc_in "$answer") == "$1".* ]] || die "NVRTC $1 should have answered: $answer"
    listed "$answer" Compiler
    on_all_cores run_ignored "${nvrtc_tests[@]}"
)

unfetched=''
NVRTC_12_DIR=$("$scripts/fetch_nvrtc.sh" 12) || unfetched=12
NVRTC_13_DIR=$("$scripts/fetch_nvrtc.sh" 13) || unfetched+="${unfetched:+ and }13"
export NVRTC_12_DIR NVRTC_13_DIR

# One build serves every stage. The samples are a part of it, and lie above the tests' programs.
programs=$(cargo_programs test --tests "${features[@]}") || die "the build failed"
bin=${programs%%$'\n'*} bin=${bin%/*/*}
ignored=$(cargo_test --quiet --tests -- --ignored --list) || die "the tests could not be listed"
mapfile -t nvrtc_tests < <(tests_named nvrtc_ <<<"$ignored")
mapfile -t gpu_tests < <(tests_named gpu_ <<<"$ignored")
mapfile -t card_tests < <(tests_named gpu_card_ <<<"$ignored")
mapfile -t portable_tests < <(grep -vE '(^|::)gpu_card_[^:]*: test$' <<<"$ignored" | tests_named gpu_)
mapfile -t emulator_tests < <(tests_named emulated_ <<<"$ignored")
mapfile -t bare_tests < <(tests_named bare_ <<<"$ignored")
if strays=$(grep ': test$' <<<"$ignored" | grep -vE '^(.*::)?(nvrtc|gpu|emulated|bare|opengl|window|interop)_[^:]*: test$'); then
    fail "an ignored test must be named nvrtc_*, gpu_*, emulated_* or bare_*, or as graphics_tests.sh says, or it never runs:"$'\n'"$strays"
fi

# These mostly wait, or keep one core busy, so they run beside the next stages.
exec {script_log}< <(RUN_ALL=$bin/run_all "$scripts/tests/run.sh" 2>&1)
script_tests=$!
finish_script_tests() { cat <&"$script_log" && wait "$script_tests"; }

stage "tests that need neither NVRTC nor a GPU" on_all_cores cargo_test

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
    skip_for_want_of_nvrtc "${#nvrtc_tests[@]} NVRTC tests and ${#emulator_tests[@]} of the emulator, because NVRTC $unfetched could not be fetched"
else
    stage "${#nvrtc_tests[@]} tests with NVRTC 12" run_with_nvrtc 12 "$NVRTC_12_DIR"
    stage "${#nvrtc_tests[@]} tests with NVRTC 13" run_with_nvrtc 13 "$NVRTC_13_DIR"
    title="${#emulator_tests[@]} tests of the emulator, with NVRTC"
    stage "$title 12" run_emulated "$NVRTC_12_DIR" "${emulator_tests[@]}"
    stage "$title 13" run_emulated "$NVRTC_13_DIR" "${emulator_tests[@]}"
fi

stage "tests of the scripts and of installing" finish_script_tests

# OpenGL goes first: graphics_tests.sh says why.
graphics_stages "$bin" "$ignored"

if ! listing=$("$bin/${samples[0]}" --list-devices); then
    fail "${#gpu_tests[@]} GPU tests, because the GPUs could not be listed"
elif [[ -n $(listed "$listing" "No GPU") && -z $NVRTC_13_DIR ]]; then
    skip_for_want_of_nvrtc "${#gpu_tests[@]} GPU tests, because there is no GPU, and no NVRTC to emulate one with"
elif [[ -n $(listed "$listing" "No GPU") ]]; then
    stage "${#portable_tests[@]} GPU tests, emulated" run_emulated "$NVRTC_13_DIR" "${portable_tests[@]}"
    stage "${#examples[@]} examples, emulated" run_examples_emulated
    note "skipped: ${#card_tests[@]} GPU tests of timing or of the card, because $(listed "$listing" "No GPU")"
elif ! fetch_nvrtc_if_needed "$listing"; then
    skip_for_want_of_nvrtc "${#gpu_tests[@]} GPU tests, because NVRTC could not be fetched"
else
    stage "${#gpu_tests[@]} GPU tests" run_ignored "${gpu_tests[@]}"
fi

printf '\n==> Summary\n'
printf '%s\n' "${summary[@]}"
((status == 0))
