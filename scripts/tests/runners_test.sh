# test.sh and run_gpu_tests.sh must not hide a failure or a skip. Cargo and the tests are stand-ins.
# shellcheck shell=bash disable=SC2016
# shellcheck source=scripts/tests/support.sh
source "${BASH_SOURCE[0]%/*}/support.sh"

copy_scripts
mkdir "$project"/{scripts/tests,tests,examples}
stand_in_samples "$project/bin"
stand_in_samples target/debug
cp "$stand_ins/cargo.sh" tools/cargo
program "$project/scripts/fetch_nvrtc.sh" 'echo "/nvrtc/$1"'
program "$project/scripts/tests/run.sh" ''
program "$project/scripts/emulate.sh" 'LD_LIBRARY_PATH=/emulator:${LD_LIBRARY_PATH:-} "$@"'
mkdir target/debug/examples
for name in "$root"/common/examples/*; do
    name=${name##*/}
    program "target/debug/examples/${name%.rs}" 'exit ${EXAMPLES:-0}'
done
only_tools
unset LD_LIBRARY_PATH GPU CI NVRTC_12_DIR NVRTC_13_DIR
export OPENGL=none
export CALLS=$sandbox/calls CARGO_TARGET_DIR=target IGNORED='a::nvrtc_needs_no_gpu_here gpu_uses_nvrtc_12'
test_sh=$project/scripts/test.sh
run_gpu_tests=$project/scripts/run_gpu_tests.sh

test_nvrtc_tests_run_with_each_wheel() {
    exits 0 "$test_sh"
    has "$(<"$CALLS")" '--exact a::nvrtc_needs_no_gpu_here [/nvrtc/12] [/nvrtc/12 /nvrtc/13]'
    has "$(<"$CALLS")" '--exact a::nvrtc_needs_no_gpu_here [/nvrtc/13]'
}

test_with_no_gpu_its_tests_are_emulated_or_skipped_aloud() {
    IGNORED='gpu_copies a::gpu_card_is_fast emulated_faults' exits 0 "$test_sh"
    has "$(<"$CALLS")" '--exact gpu_copies [/emulator:/nvrtc/13]'
    has "$(<"$CALLS")" '--exact emulated_faults [/emulator:/nvrtc/12]'
    lacks "$(<"$CALLS")" gpu_card
    has "$out" 'passed: 1 GPU tests, emulated'
    has "$out" 'skipped: 1 GPU tests of timing or of the card, because no driver'
    CARGO_FAILS=gpu_uses exits 1 "$test_sh" && has "$out" 'FAILED: 1 GPU tests, emulated'
    EXAMPLES=1 exits 1 "$test_sh" && has "$out" 'examples, emulated'
}

test_gpu_tests_run_and_count_where_there_is_a_gpu() {
    GPU='13.0 9.0' exits 0 "$test_sh" && has "$out" 'passed: 1 GPU tests'
    GPU='13.0 9.0' CARGO_FAILS=gpu_uses exits 1 "$test_sh" && has "$out" 'FAILED: 1 GPU tests'
}

test_opengl_tests_run_where_they_can_and_are_skipped_aloud_elsewhere() {
    export IGNORED='opengl_draws opengl_emulated_copies a::window_opens interop_maps interop_window_shows'
    exits 0 "$test_sh" && has "$out" 'skipped: tests with OpenGL, because no OpenGL'
    CI=true exits 1 "$test_sh" && has "$out" 'CI may not skip tests with OpenGL'

    program "$project/scripts/emulate.sh" '"$@"'
    GPU='13.0 9.0' OPENGL=mesa exits 0 "$test_sh"
    has "$(<"$CALLS")" '--exact opengl_draws ['
    has "$out" 'skipped: tests with OpenGL on the GPU, because of Mesa'
    has "$out" 'skipped: tests of the windows, because they need Xvfb'
    lacks "$(<"$CALLS")" interop_

    program "$sandbox/tools/Xvfb" ''
    program "$sandbox/tools/xdotool" ''
    OPENGL=mesa CI=true exits 0 "$test_sh"
    has "$(<"$CALLS")" '--features window --tests -- --ignored --exact a::window_opens ['
    GPU='13.0 9.0' OPENGL=nvidia CARGO_FAILS=interop_maps exits 1 "$test_sh"
    has "$out" 'FAILED: tests with OpenGL on the GPU'
    has "$out" 'passed: tests of the windows on the GPU'
    rm "$sandbox"/tools/{Xvfb,xdotool}
}

test_a_failure_of_the_script_tests_counts() {
    program "$project/scripts/tests/run.sh" 'echo "one broke" >&2; exit 1'
    exits 1 "$test_sh" && has "$out" 'one broke'
    has "$out" 'FAILED: tests of the scripts'
}

test_the_wrong_nvrtc_answering_is_a_failure() {
    program "$project/scripts/fetch_nvrtc.sh" 'echo /nvrtc/13'
    exits 1 "$test_sh" && has "$err" 'NVRTC 12 should have answered'
}

test_an_ignored_test_with_another_name_is_a_failure() {
    IGNORED=gpu_module::slow exits 1 "$test_sh" && has "$out" gpu_module::slow
}

test_a_missing_wheel_is_a_skip_except_in_ci() {
    program "$project/scripts/fetch_nvrtc.sh" '(($1 == 13)) && echo /nvrtc/13'
    exits 0 "$test_sh" && has "$out" 'skipped: 1 NVRTC tests and 0 of the emulator, because NVRTC 12 could not be fetched'
    CI=true exits 1 "$test_sh"
}

test_the_archive_runs_its_gpu_tests_and_examples() {
    program "$project/tests/one" 'if [[ $2 == --list ]]; then printf "%s: test\n" $IGNORED; else echo "<$*>"; fi'
    program "$project/examples/probe" 'exit 1'
    program "$project/examples/rotate" 'exit ${ROTATE:-0}'
    exits 2 "$run_gpu_tests" && has "$err" 'waived: no driver'
    GPU='13.0 9.0' exits 0 "$run_gpu_tests"
    has "$out" '<--ignored --test-threads=1 --exact gpu_uses_nvrtc_12>'
    has "$out" '2 passed, 0 failed'
    has "$out" 'skipped: tests with OpenGL on the GPU, because no OpenGL'
    GPU='13.0 9.0' OPENGL=nvidia IGNORED='interop_maps opengl_draws' exits 0 "$run_gpu_tests"
    has "$out" '--exact interop_maps>'
    GPU='13.0 9.0' ROTATE=3 exits 1 "$run_gpu_tests"
    has "$out" 'FAILED: examples/rotate (exit code 3)'
}
