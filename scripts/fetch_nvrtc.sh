#!/usr/bin/env bash
# Puts NVIDIA's NVRTC wheel into the user's cache, where the samples find it.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"

usage() {
    cat <<'END'
Fetches NVRTC, the run-time CUDA compiler, and prints the folder that holds its library.

Usage: fetch_nvrtc.sh [12|13]

The default is the version that suits this machine's driver and GPUs, or 13 if it has none.
It goes into cuda-textures/nvrtc below $XDG_CACHE_HOME or ~/.cache, and is fetched only once.
END
}

default_major() {
    local driver capability
    driver=$(nvidia-smi 2>/dev/null | sed -nE 's/.*CUDA (UMD )?Version: *([0-9]+\.[0-9]+).*/\2/p') || true
    capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        grep -xE '[0-9]+\.[0-9]' | sort -n | head -n 1) || true
    # A container may have the driver without nvidia-smi. CUDA 13 came with release 580.
    if [[ -z $driver && -r /sys/module/nvidia/version ]]; then
        (($(cut -d . -f 1 /sys/module/nvidia/version) >= 580)) || driver=12.0
    fi
    nvrtc_major "$driver" "$capability"
}

is_installed() {
    local builtins=$library/libnvrtc-builtins.so.${version%.*}
    [[ -d $home/${package//-/_}-$version.dist-info && -s $library/libnvrtc.so && -s $builtins ]]
}

get() {
    if have curl; then
        curl --fail --silent --show-error --location --retry 2 "$1"
    elif have wget; then
        wget --no-verbose --tries=3 --output-document=- "$1"
    else
        die "fetching NVRTC needs pip, curl or wget"
    fi
}

# pip comes first, because it follows the user's index and proxy settings.
download() {
    local pip=() page url
    if pip3 --version &>/dev/null; then
        pip=(pip3)
    elif pip --version &>/dev/null; then
        pip=(pip)
    elif python3 -m pip --version &>/dev/null; then
        pip=(python3 -m pip)
    fi
    if ((${#pip[@]})); then
        PIP_REQUIRE_VIRTUALENV=0 "${pip[@]}" download --quiet --disable-pip-version-check \
            --no-deps --only-binary :all: --dest . "$package==$version"
    else
        page=$(get "https://pypi.org/simple/$package/") || return
        url=$(grep -m 1 -oE "https://[^\"]+#sha256=$sha256" <<<"$page") || return
        get "${url%#*}" >nvrtc.whl
    fi
}

unpack() {
    if have unzip; then
        unzip -q "$1" -d "$2"
    elif have python3; then
        python3 -m zipfile --extract "$1" "$2"
    else
        die "unpacking NVRTC needs unzip or Python"
    fi
}

# All the work happens outside nvrtc/, where the samples look, and one rename publishes it.
install_wheel() {
    work=$(mktemp -d "$cache/fetching.XXXXXX")
    trap 'rm -rf -- "$work"' EXIT
    cd "$work"
    say "Fetching $package $version into $home"
    download || die "cannot download $package $version"
    local wheels=(./*.whl) actual
    actual=$(sha256sum <"${wheels[0]}")
    [[ $actual == "$sha256 "* ]] || die "the wheel's SHA-256 is ${actual%% *}, and should be $sha256"
    unpack "${wheels[0]}" new || die "cannot unpack the wheel"
    rm -f "new/$folder"/*.alt.*
    # cudarc tries this name first, so without it a system's libnvrtc.so would always win.
    ln -s "libnvrtc.so.$major" "new/$folder/libnvrtc.so"
    # What is in the way is damaged, or from an older pin.
    if [[ -e $home ]] && ! is_installed; then mv -T "$home" old; fi
    mv -T new "$home" 2>/dev/null || is_installed || die "cannot create $home"
}

(($# <= 1)) || die "expected one version, 12 or 13; try --help"
major=${1-$(default_major)}
# common/src/gpu/nvrtc/library.rs names the same versions in its advice.
case $major in
    12) package=nvidia-cuda-nvrtc-cu12 version=12.9.86 folder=nvidia/cuda_nvrtc/lib ;;
    13) package=nvidia-cuda-nvrtc version=13.0.88 folder=nvidia/cu13/lib ;;
    -h | -help | --help) usage; exit ;;
    *) die "the version must be 12 or 13, not '$major'; try --help" ;;
esac
case "$major $(uname -sm)" in
    '12 Linux x86_64') sha256=210cf05005a447e29214e9ce50851e83fc5f4358df8b453155d5e1918094dcb4 ;;
    '12 Linux aarch64') sha256=096d4de6bda726415dfaf3198d4f5c522b8e70139c97feef5cd2ca6d4cd9cead ;;
    '13 Linux x86_64') sha256=ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575 ;;
    '13 Linux aarch64') sha256=d27f20a0ca67a4bb34268a5e951033496c5b74870b868bacd046b1b8e0c3267b ;;
    *) die "no wheel is pinned for $(uname -sm); try: pip install $package==$version" ;;
esac

# A relative XDG_CACHE_HOME does not count, here or in the samples.
if [[ ${XDG_CACHE_HOME:-} == /* ]]; then cache=$XDG_CACHE_HOME; else cache=~/.cache; fi
cache=$cache/cuda-textures
home=$cache/nvrtc/$major
library=$home/$folder

if ! is_installed; then
    mkdir -p "$cache/nvrtc"
    # The lock lets parallel callers share one download. Without it, the first rename wins.
    exec 9>"$cache/nvrtc-$major.lock"
    flock 9 2>/dev/null || true
    is_installed || install_wheel >&2
fi
printf '%s\n' "$library"
