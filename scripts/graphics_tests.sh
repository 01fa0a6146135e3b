# The tests that need OpenGL, for test.sh and run_gpu_tests.sh. Source it after lib.sh.
#   opengl_*           need any OpenGL, such as Mesa
#   opengl_emulated_*  also need the emulator
#   window_*           need OpenGL, Xvfb and xdotool, and start an X server of their own
#   interop_*          need OpenGL on the GPU that CUDA has
#   interop_window_*   also need Xvfb and xdotool
# They run before the gpu_* tests. One of those makes a kernel fault, and on an H200 with driver
# 580 that leaves OpenGL hanging or drawing wrongly in later processes too.
# shellcheck shell=bash disable=SC2154

declare -A graphics_titles=(
    [opengl_]="tests with OpenGL"
    [opengl_emulated_]="tests with OpenGL and the emulator"
    [window_]="tests of the windows"
    [interop_]="tests with OpenGL on the GPU"
    [interop_window_]="tests of the windows on the GPU"
)

# tests_of_kind KIND: filters a test program's `--list` to that kind alone.
tests_of_kind() {
    case $1 in
        opengl_ | interop_) tests_named "$1" | sed -E "/$1(emulated|window)_/d" ;;
        *) tests_named "$1" ;;
    esac
}

can_test_windows() { have Xvfb && have xdotool; }

# graphics_obstacle KIND BIN: why this machine cannot run tests of that kind, or nothing.
graphics_obstacle() {
    local backend=cpu said
    if [[ $1 == *window_ ]] && ! can_test_windows; then
        echo "they need Xvfb and xdotool"
    elif [[ $1 == *emulated_ && -z ${NVRTC_13_DIR:-} ]]; then
        echo "the emulator has no NVRTC"
    else
        [[ $1 != interop_* ]] || backend=gpu
        # Any other failure is for the tests to show.
        said=$("$2/texture_volume" "--backend=$backend" --graphics=opengl --size=1x1x1 --reps=1 2>&1) || true
        sed -n 's/^waived: //p' <<<"$said"
        [[ $backend == cpu ]] || sed -n 's/.*Frames go through the host, because //p' <<<"$said"
    fi
}

# graphics_stages BIN LIST: test.sh's part, given its `--list` of the ignored tests.
graphics_stages() {
    local kind why
    for kind in opengl_ opengl_emulated_ interop_ window_ interop_window_; do
        why=$(graphics_obstacle "$kind" "$1")
        if [[ -z $why ]]; then
            stage "${graphics_titles[$kind]}" run_graphics_tests "$kind" "$2"
        else
            note "skipped: ${graphics_titles[$kind]}, because $why"
            [[ ${CI:-} != true || $kind == interop_* ]] || fail "CI may not skip ${graphics_titles[$kind]}"
        fi
    done
}

# run_graphics_tests KIND LIST
run_graphics_tests() {
    local names
    mapfile -t names < <(tests_of_kind "$1" <<<"$2")
    ((${#names[@]})) || { say "error: no test is named $1*"; return 1; }
    if [[ $1 == *emulated_ ]]; then run_emulated "$NVRTC_13_DIR" "${names[@]}"; else run_ignored "${names[@]}"; fi
}
