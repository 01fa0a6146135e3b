#!/usr/bin/env bash
# Redraws the picture in each sample's README. The GPU and the CPU give the same pixels.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"

case ${1-} in
    '') ;;
    -h | -help | --help)
        echo "Usage: draw_pictures.sh"
        echo "Redraws crates/*/picture.*. For the chart, see docs/performance.md."
        exit
        ;;
    *) die "unknown argument '$1'; try --help" ;;
esac
bin=$(build_samples dev) || die "the build failed"

# draw SAMPLE FILE FLAGS...
draw() {
    "$bin/$1" --backend cpu --output "$root/crates/$1/$2" "${@:3}" >/dev/null
    echo "crates/$1/$2"
}

draw base_texture picture.png --size 96x48
draw simple_pitch_linear_texture picture.png --size 320x160 --shift 100,50
draw simple_cubemap_texture picture.png
draw texture_volume picture.png --size 64x40x20
draw post_process input.png --size 400x240 --radius 0 --highlight 1
draw post_process picture.png --size 400x240 --radius 10 --highlight 10
