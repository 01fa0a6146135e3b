#!/usr/bin/env bash
# Puts NVIDIA's wheels of NVRTC and of the CUDA headers into the user's cache, where `common` finds them.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"

usage() {
    cat <<'END'
Fetches NVRTC, the run-time CUDA compiler, with CUDA's headers, and prints its library's folder.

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

# download PACKAGE VERSION SHA256. pip comes first, because it follows the user's index and proxy.
download() {
    local package=$1 version=$2 sha256=$3 pip=() page url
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
        get "${url%#*}" >download.whl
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

# fetch_into FOLDER PACKAGE VERSION SHA256
fetch_into() {
    local wheels actual
    download "${@:2}" || die "cannot download $2 $3"
    wheels=(./*.whl) actual=$(sha256sum <"${wheels[0]}")
    [[ $actual == "$4 "* ]] || die "the SHA-256 of $2 is ${actual%% *}, and should be $4"
    unpack "${wheels[0]}" "$1" || die "cannot unpack $2"
    rm "${wheels[0]}"
}

# All the work happens outside nvrtc/, where the samples look.
enter_work_folder() {
    work=$(mktemp -d "$cache/fetching.XXXXXX") || exit
    trap 'rm -rf -- "$work"' EXIT
    cd "$work" || exit
}

# One rename publishes it.
install_library() (
    enter_work_folder
    say "Fetching $package $version into $home"
    fetch_into new "$package" "$version" "$sha256"
    rm -f "new/$folder"/*.alt.*
    # cudarc tries this name first, so without it a system's libnvrtc.so would always win.
    ln -s "libnvrtc.so.$major" "new/$folder/libnvrtc.so"
    # What is in the way is damaged, or from an older pin.
    if [[ -e $home ]] && ! is_installed; then mv -T "$home" old; fi
    mv -T new "$home" 2>/dev/null || is_installed || die "cannot create $home"
)

# They join a library that may be in use. The mark comes last, so a run that is cut short is redone.
install_headers() (
    enter_work_folder
    say "Fetching CUDA's headers into $home"
    for wheel in "${header_wheels[@]}"; do
        read -r name release x86_64 aarch64 <<<"$wheel"
        if [[ $(uname -m) == x86_64 ]]; then sha256=$x86_64; else sha256=$aarch64; fi
        fetch_into "$name" "$name" "$release" "$sha256"
        (cd "$name" && cp -R --parents nvidia/*/include "$home") || exit
    done
    : >"$home/$headers_mark"
)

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
# Each has its name, its version, and its SHA-256 for x86-64 and for aarch64.
case $major in
    12) header_wheels=(
        'nvidia-cuda-runtime-cu12 12.9.79 25bba2dfb01d48a9b59ca474a1ac43c6ebf7011f1b0b8cc44f54eb6ac48a96c3 83469a846206f2a733db0c42e223589ab62fd2fabac4432d2f8802de4bded0a4'
        'nvidia-cuda-nvcc-cu12 12.9.86 5d6a0d32fdc7ea39917c20065614ae93add6f577d840233237ff08e9a38f58f0 44e1eca4d08926193a558d2434b1bf83d57b4d5743e0c431c0c83d51da1df62b'
        'nvidia-cuda-cccl-cu12 12.9.27 37869e17ce2e1ecec6eddf1927cca0f8c34e64fd848d40453df559091e2d7117 d7898b38aa68beaa234d48f0868273702342a196d6e2e9d0ef058dca2390ebea'
    ) ;;
    13) header_wheels=(
        'nvidia-cuda-runtime 13.0.96 7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548 ef9bcbe90493a2b9d810e43d249adb3d02e98dd30200d86607d8d02687c43f55'
        'nvidia-cuda-crt 13.0.88 2c8043c7c9e02492716426e9919fc78d2c5b3b2a7a768a88e952676b08aa55a4 ee2ea2a97073e02ee62bb27841f437332be2c248e3eac013df07997ada39c003'
        'nvidia-cuda-cccl 13.0.85 e0da7ad981f3a8aff08241b5bfc1af868742a63e2762f53a5171c492ef242649 6f0203e29fed809ee2b7fe9b1344df66ecab990c37d6a2e0e189b26d6c97ed7c'
    ) ;;
esac
headers_mark=headers-$version

# A relative XDG_CACHE_HOME does not count, here or in the samples.
if [[ ${XDG_CACHE_HOME:-} == /* ]]; then cache=$XDG_CACHE_HOME; else cache=~/.cache; fi
cache=$cache/cuda-textures
home=$cache/nvrtc/$major
library=$home/$folder

if ! is_installed || [[ ! -e $home/$headers_mark ]]; then
    mkdir -p "$cache/nvrtc"
    # The lock lets parallel callers share one download. Without it, the first rename wins.
    exec 9>"$cache/nvrtc-$major.lock"
    flock 9 2>/dev/null || true
    is_installed || install_library >&2
    # Most kernels need none of them, so NVRTC stays usable with no network.
    [[ -e $home/$headers_mark ]] || install_headers >&2 ||
        say "warning: NVRTC works, but without CUDA's headers; run this again to add them"
fi
printf '%s\n' "$library"
