# run_all.sh, laid out as in the archive, with stand-in samples.
# shellcheck shell=bash disable=SC2016,SC2153
# shellcheck source=scripts/tests/support.sh
source "${BASH_SOURCE[0]%/*}/support.sh"

copy_scripts
stand_in_samples "$project/bin"
cp "$RUN_ALL" "$project/bin"
program "$project/scripts/fetch_nvrtc.sh" 'echo "fetch $*" >>"$CALLS"; echo "/nvrtc/$1"'
only_tools
unset LD_LIBRARY_PATH GPU
export CALLS=$sandbox/calls
run_all=$project/scripts/run_all.sh

calls() { cat "$CALLS"; }
has_row() { has "$(sed -E 's/ +/ /g' <<<"$out")" "$1"; }

test_runs_all_five_in_reading_order() {
    exits 0 "$run_all"
    equal "$(calls)" "$(printf '%s <--json>\n' base_texture simple_pitch_linear_texture \
        simple_cubemap_texture texture_volume post_process)"
    equal "$err" ''
}

test_a_cpu_run_says_so_and_why() {
    exits 0 "$run_all"
    has "$out" 'Ran on the CPU, not on a GPU: no driver, "none".'
    has_row 'post_process second CPU 7x3 1234.57 0.15 21 passed'
    GPU='13.0 9.0' exits 0 "$run_all" --backend cpu
    has "$out" 'Ran on the CPU, not on a GPU: --backend cpu was given'
}

test_a_gpu_run_is_one_aligned_table_under_the_device() {
    GPU='13.0 9.0' exits 0 "$run_all"
    has "$out" 'Ran on Test GPU.'
    lacks "$out" CPU
    equal "$(grep -c microseconds <<<"$out")" 1
    has "$out" '
sample                       run     kernel  size  microseconds  GB/s  checked  result
base_texture                 first   tuned   7x3        1234.57  0.15       21  passed
base_texture                 second  tuned   7x3        1234.57  0.15       21  passed
base_texture                 first   simple  -                -     -        -  skipped: a {tile} is too large
'
}

test_emulate_wraps_the_samples_and_says_so() {
    exits 0 "$run_all" && has "$out" 'No kernel was run. To run them with no GPU: scripts/run_all.sh --emulate'
    program "$project/scripts/emulate.sh" 'EMULATED=1 "$@"'
    exits 0 "$run_all" --emulate --kernel all && has "$out" 'Ran emulated on the CPU, not on a GPU'
    has "$(calls)" 'post_process <--json> <--kernel=all>'
    exits 1 "$run_all" --emulate --backend cpu && has "$err" 'excludes --backend cpu'
    program "$project/scripts/emulate.sh" 'exit 125'
    exits 1 "$run_all" --emulate --json && is_json "$out"
}

test_passes_flags_on_in_every_spelling() {
    exits 0 "$run_all" --backend auto --device=1 -kernel all -reps=5 -json
    has "$(calls)" 'post_process <--json> <--backend=auto> <--device=1> <--kernel=all> <--reps=5>'
    is_json "$out"
}

test_help_runs_nothing() {
    for flag in --help -help -h; do
        exits 0 "$run_all" "$flag"
        has "$out" 'Usage: run_all.sh'
    done
    [[ ! -e $CALLS ]]
}

test_bad_usage_is_named_and_runs_nothing() {
    exits 1 "$run_all" --radius 4 && has "$err" "unknown argument '--radius'"
    exits 1 "$run_all" --reps && has "$err" '--reps needs a value'
    exits 1 "$run_all" --output= && has "$err" '--output needs a value'
    exits 1 "$run_all" --output --kernel all && has "$err" '--output needs a value'
    exits 1 "$run_all" --json=1 && has "$err" '--json takes no value'
    exits 1 "$run_all" 'a"b' --json && is_json "$out"
    [[ ! -e $CALLS ]]
}

test_json_is_one_object_with_every_sample() {
    GPU='13.0 9.0' exits 0 "$run_all" --json
    is_json "$out"
    has "$out" '{"passed":true,"samples":[{"sample":"base_texture",'
    equal "$(grep -o '"sample":' <<<"$out" | grep -c .)" 5
}

test_json_stays_valid_after_a_crash() {
    FATE_texture_volume=crash exits 1 "$run_all" --json
    is_json "$out"
    has "$out" '{"passed":false,'
    has "$out" 'a \"panic\" in C:\\src\n\t'
    has "$err" 'exit code 137'
    has "$(calls)" post_process
}

test_a_wrong_result_marks_its_own_row() {
    FATE_base_texture=wrong exits 1 "$run_all"
    has_row 'base_texture first CPU 7x3 1234.57 0.15 21 passed'
    has_row 'base_texture second CPU 7x3 1234.57 0.15 21 FAILED'
    has "$err" 'base_texture: 1 of 21 differs, at [2, 1]'
}

test_the_exit_code_outranks_the_report() {
    FATE_post_process=lie exits 1 "$run_all"
    has_row 'post_process first CPU 7x3 1234.57 0.15 21 FAILED'
}

test_a_failure_outranks_a_waiver() {
    FATE_base_texture=waive exits 2 "$run_all"
    has_row 'base_texture - - - - - - waived'
    FATE_base_texture=error FATE_post_process=waive exits 1 "$run_all"
    has "$out" '3 passed, 1 failed, 1 waived'
    has "$err" 'base_texture: error: out of memory'
}

test_output_folders_are_taken_literally_from_the_callers_folder() {
    for folder in 'new/two words' -dash --dashes '$(mkdir ran); * "a=b"'; do
        exits 0 "$run_all" --output "$folder"
        for sample in "${samples[@]}"; do [[ -f ./$folder/$sample.png ]]; done
    done
    [[ ! -e ran ]]
    exits 1 "$run_all" --output calls/below && has "$err" 'cannot create the folder'
}

test_works_through_a_symlink() {
    ln -s project/scripts/run_all.sh link
    exits 0 ./link
}

test_fetches_the_nvrtc_that_suits_the_driver_and_the_chosen_gpu() {
    for machine in '13.0 9.0 13' '12.4 9.0 12' '13.0 7.0 12' '14.1 12.0 13'; do
        GPU=${machine% *} exits 0 "$run_all"
        equal "$(head -n 1 "$CALLS")" "fetch ${machine##* }"
        rm "$CALLS"
    done
}

test_fetches_nothing_without_need() {
    exits 0 "$run_all"
    GPU='13.0 9.0' exits 0 "$run_all" -backend=cpu
    GPU='13.0 9.0' LD_LIBRARY_PATH=/nvrtc/13 exits 0 "$run_all"
    lacks "$(calls)" fetch
}

test_a_failed_fetch_waives_the_samples() {
    program "$project/scripts/fetch_nvrtc.sh" 'exit 1'
    GPU='13.0 9.0' exits 2 "$run_all"
    has "$err" 'NVRTC could not be fetched'
    has "$out" 'No sample ran'
}

test_a_checkout_is_built_first() {
    : >"$project/Cargo.toml"
    rm -r "${project:?}/bin"
    exits 1 "$run_all" && has "$err" 'cargo was not found'
    cp "$stand_ins/cargo.sh" tools/cargo
    stand_in_samples 'my target/debug'
    cp "$RUN_ALL" 'my target/debug'
    CARGO_TARGET_DIR='my target' exits 0 "$run_all"
    # Built together, they could get other features than under `cargo run -p`.
    for sample in "${samples[@]}"; do has "$(calls)" "--profile dev -p $sample ["; done
    CARGO_FAILS=build exits 1 "$run_all" --json
    equal "$out" '{"passed":false,"samples":[],"error":"the build failed"}'
}
