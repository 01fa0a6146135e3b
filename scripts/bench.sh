#!/usr/bin/env bash
# Times the simple and tuned kernels against the card's ceilings and against libraries.
# docs/performance.md has the method. See --help for the options.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"

have python3 || die "the benchmark needs python3"
bin=$root/bin ceilings=$root/examples/ceilings
if [[ " $* " != *" --help "* && " $* " != *" -h "* ]]; then
    # An archive from dist.sh comes with its programs built.
    if [[ -e $root/Cargo.toml ]]; then
        bin=$(build_samples release) || die "the build failed"
        ceilings=$(build_example release ceilings) || die "the build failed"
        for name in model_rate frames raw_costs; do
            build_example release "$name" >/dev/null || die "the build failed"
        done
    fi
    fetch_nvrtc_if_needed "$("$bin/${samples[0]}" --list-devices)"
fi
exec python3 -B "$scripts/bench/main.py" --bin "$bin" --ceilings "$ceilings" "$@"
