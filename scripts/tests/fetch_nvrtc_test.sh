# fetch_nvrtc.sh, with a stand-in pip that serves a tiny wheel, and its pins changed to match.
# shellcheck shell=bash disable=SC2016
# shellcheck source=scripts/tests/support.sh
source "${BASH_SOURCE[0]%/*}/support.sh"

export CALLS=$sandbox/calls WHEEL=$sandbox/wheel.zip XDG_CACHE_HOME=$sandbox/cache
cache=$XDG_CACHE_HOME/cuda-textures
library=$cache/nvrtc/13/nvidia/cu13/lib

# One wheel serves as both versions, and git is the zip tool that every checkout has.
make_wheel() (
    git init --quiet wheel
    cd wheel || exit
    for file in nvidia/cu13/lib/libnvrtc{.so.13,.alt.so.13,-builtins.so.13.0,-builtins.alt.so.13.0} \
        nvidia/cuda_nvrtc/lib/libnvrtc{.so.12,-builtins.so.12.9} \
        nvidia/{cu13,cuda_runtime}/include/cuda_runtime.h \
        nvidia_cuda_nvrtc{-13.0.88,_cu12-12.9.86}.dist-info/METADATA; do
        mkdir -p "${file%/*}" && echo content >"$file"
    done
    git add --force .
    git archive --format=zip --output="$WHEEL" "$(git write-tree)"
)

# stand_in_pip [CODE]: one that runs CODE after it has written the wheel.
stand_in_pip() {
    program tools/pip3 '[[ $1 == download ]] || exit 0
        echo "pip $*" >>"$CALLS"; echo chatter; cp "$WHEEL" fetched.whl; '"${1:-}"
}

copy_scripts
make_wheel
fetch=$project/scripts/fetch_nvrtc.sh
hash=$(sha256sum <"$WHEEL" | cut -d ' ' -f 1)
sed -i -E "s/[0-9a-f]{64}/$hash/g" "$fetch"
python=$(python3 -c 'import sys; print(sys.executable)')
only_tools
ln -s "$python" python
program tools/unzip 'exec "${WHEEL%/*}/python" -m zipfile -e "$2" "$4"'
stand_in_pip

test_installs_where_the_samples_look_and_prints_only_the_folder() {
    exits 0 "$fetch" 13
    equal "$out" "$library"
    equal "$(ls "$library")" $'libnvrtc-builtins.so.13.0\nlibnvrtc.so\nlibnvrtc.so.13'
    equal "$(readlink "$library/libnvrtc.so")" libnvrtc.so.13
    exits 0 "$fetch" 12
    equal "$out" "$cache/nvrtc/12/nvidia/cuda_nvrtc/lib"
    has "$(<"$CALLS")" nvidia-cuda-nvrtc-cu12==12.9.86
}

test_pins_the_versions_that_the_samples_advise() {
    exits 0 "$fetch" 12 && exits 0 "$fetch" 13
    while read -r call; do
        grep -qF "\"${call##* }\"" "$root/common/src/gpu/nvrtc/library.rs"
    done < <(grep nvrtc "$CALLS")
}

test_a_relative_cache_setting_is_ignored() {
    HOME=$sandbox/home XDG_CACHE_HOME=relative exits 0 "$fetch" 13
    equal "$out" "$sandbox/home/.cache/cuda-textures/nvrtc/13/nvidia/cu13/lib"
}

test_a_second_call_needs_no_network() {
    exits 0 "$fetch" 13
    rm tools/pip3
    exits 0 "$fetch" 13
    equal "$out$err" "$library"
}

test_headers_are_added_to_an_older_install_which_works_without_them() {
    local header=$cache/nvrtc/13/nvidia/cu13/include/cuda_runtime.h
    exits 0 "$fetch" 13
    rm "$header" "$cache"/nvrtc/13/headers-* "$CALLS"
    stand_in_pip 'exit 1'
    exits 0 "$fetch" 13 && has "$err" "without CUDA's headers"
    equal "$out" "$library"
    stand_in_pip
    exits 0 "$fetch" 13
    [[ -s $header ]]
    lacks "$(<"$CALLS")" nvrtc
}

test_a_damaged_copy_is_replaced() {
    exits 0 "$fetch" 13
    rm "$library/libnvrtc.so.13"
    exits 0 "$fetch" 13
    [[ -s $library/libnvrtc.so ]]
}

test_a_bad_hash_installs_nothing() {
    stand_in_pip 'echo extra >>fetched.whl'
    exits 1 "$fetch" 13
    has "$err" "should be $hash"
    equal "$out" ''
    is_empty_folder "$cache/nvrtc"
    lacks "$(ls "$cache")" fetching
}

test_a_failed_download_installs_nothing() {
    stand_in_pip 'exit 1'
    exits 1 "$fetch" 13 && has "$err" 'cannot download'
    is_empty_folder "$cache/nvrtc"
}

test_a_kill_while_unpacking_installs_nothing() {
    mv tools/unzip tools/whole-unzip
    program tools/unzip 'whole-unzip "$@"; kill -KILL $PPID'
    exits 137 "$fetch" 13
    is_empty_folder "$cache/nvrtc"
    mv tools/whole-unzip tools/unzip
    exits 0 "$fetch" 13
}

fetch_four_at_once() {
    local pids=() pid
    stand_in_pip 'sleep 0.3'
    for _ in 1 2 3 4; do "$fetch" 13 >>folders & pids+=($!); done
    for pid in "${pids[@]}"; do wait "$pid"; done
    equal "$(sort -u folders)" "$library"
    equal "$(ls -A "$cache/nvrtc")" 13
    lacks "$(ls "$cache/nvrtc/13")" new
}

test_parallel_calls_share_one_download() {
    fetch_four_at_once
    equal "$(grep -c nvrtc "$CALLS")" 1
}

test_parallel_calls_are_safe_without_flock() {
    rm tools/flock
    fetch_four_at_once
}

test_curl_or_wget_does_without_pip() {
    rm tools/pip3
    exits 1 "$fetch" 13 && has "$err" 'needs pip, curl or wget'
    for tool in wget curl; do
        program "tools/$tool" 'case ${!#} in
            */simple/nvidia-cuda-*/) printf "<a href=\"https://files.invalid/%s\">\n" \
                other.whl#sha256=00 right.whl#sha256='"$hash"' ;;
            */right.whl) cat "$WHEEL" ;;
            *) exit 1 ;;
        esac'
        exits 0 "$fetch" 13
        rm -r "$cache" "tools/$tool"
    done
}

test_python_does_without_unzip() {
    rm tools/unzip
    exits 1 "$fetch" 13 && has "$err" 'needs unzip or Python'
    program tools/python3 'exec "${WHEEL%/*}/python" "$@"'
    exits 0 "$fetch" 13
}

test_the_default_suits_the_driver_and_the_oldest_gpu() {
    program tools/nvidia-smi 'if (($#)); then printf "%s\n" 12.0 "$OLDEST"
        else echo "| NVIDIA-SMI 1.2  Driver Version: 1.2  CUDA Version: $DRIVER  |"; fi'
    for machine in '13.0 7.5 13' '12.8 9.0 12' '13.0 7.0 12' '14.0 [N/A] 13'; do
        read -r driver oldest major <<<"$machine"
        DRIVER=$driver OLDEST=$oldest exits 0 "$fetch"
        has "$out" "/nvrtc/$major/"
    done
}

test_bad_usage_is_named() {
    exits 1 "$fetch" 11 && has "$err" "must be 12 or 13, not '11'"
    exits 1 "$fetch" 12 13 && has "$err" 'expected one version'
    exits 0 "$fetch" --help && has "$out" Usage
    program tools/uname 'echo Darwin arm64'
    exits 1 "$fetch" 13 && has "$err" 'no wheel is pinned for Darwin arm64'
    [[ ! -e $cache ]]
}
