#!/usr/bin/env bash
# Builds and runs the five samples, and prints one summary.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=scripts/summary.sh
source "$scripts/summary.sh"

usage() {
    cat <<'END'
Builds and runs the five samples, and prints one summary.

Usage: run_all.sh [OPTIONS]

  --backend auto|gpu|cpu     Where to run. auto takes the CPU only if the machine has no GPU
  --device N                 The GPU to use, which implies --backend gpu [default: the fastest]
  --kernel tuned|simple|all  Which kernels to run on the GPU [default: tuned]
  --reps N                   Timed launches on the GPU, after a warm-up
  --output DIR               Save each sample's picture as DIR/NAME.png
  --json                     Print one JSON object: {"passed":..,"samples":[..]}
  --help                     Print this

With a GPU but no NVRTC, it runs fetch_nvrtc.sh first.
The exit code is 1 if any sample failed, else 2 if any was waived, else 0.
END
}

# Like `die`, but keeps the promise that --json prints an object.
give_up() {
    ! $json || printf '{"passed":false,"samples":[],"error":%s}\n' "$(json_quote "$1")"
    die "$1"
}

json=false backend=auto output='' flags=()

parse_flags() {
    local argument name value any_flag='^--?(backend|device|kernel|reps|output|json|help)(=|$)'
    for argument; do
        [[ $argument != --json && $argument != -json ]] || json=true
    done
    while (($#)); do
        argument=$1
        shift
        [[ $argument != -h ]] || argument=--help
        [[ $argument =~ $any_flag ]] || give_up "unknown argument '$argument'; try --help"
        name=${BASH_REMATCH[1]} value=''
        if [[ $name == json || $name == help ]]; then
            [[ $argument != *=* ]] || give_up "--$name takes no value"
            [[ $name == json ]] || { usage; exit; }
            continue
        fi
        if [[ $argument == *=* ]]; then
            value=${argument#*=}
        elif (($#)) && [[ ! $1 =~ $any_flag ]]; then
            value=$1
            shift
        fi
        [[ -n $value ]] || give_up "--$name needs a value; try --help"
        [[ $name != backend ]] || backend=$value
        # The samples judge the values, so that their rules live in one place.
        if [[ $name == output ]]; then output=$(absolute "$value"); else flags+=("--$name=$value"); fi
    done
}

# run_sample NAME: sets `result` from the exit code alone, `report` to a valid JSON object, and
# `messages` to what the user should read.
run_sample() {
    local code=0 passed=false waived=false
    report=$("$bin/$1" --json "${flags[@]}" ${output:+"--output=$output/$1.png"} 2>"$errors") || code=$?
    case $code in
        0) result=passed passed=true ;;
        2) result=waived waived=true ;;
        *) result=FAILED ;;
    esac
    # The heading says once what each sample says here.
    messages=$(
        sed '/^note: running on the CPU/d' "$errors"
        json_objects "$report" runs | while read -r run; do json_get "$run" failure; done
    )
    if ((code > 2)) || ! json_is_whole "$report"; then
        messages+="${messages:+$'\n'}it ended abnormally, with exit code $code"
        printf -v report \
            '{"sample":"%s","backend":null,"device":null,"passed":%s,"runs":[],"waived":%s,"error":%s}' \
            "$1" "$passed" "$waived" "$(json_quote "$messages")"
    fi
}

parse_flags "$@"
[[ -z $output ]] || mkdir -p "$output" || give_up "cannot create the folder $output"

if [[ -f $root/Cargo.toml ]]; then
    have cargo || give_up "cargo was not found; install Rust from https://rustup.rs"
    bin=$(build_samples dev) || give_up "the build failed"
else
    bin=$root/bin
fi

why_cpu="--backend cpu was given"
if [[ $backend != cpu ]]; then
    # Whatever goes wrong here goes wrong in the samples too, and they explain it.
    listing=$("$bin/${samples[0]}" --list-devices --json "${flags[@]}" 2>/dev/null) || true
    why_cpu=$(json_get "$listing" no_gpu)
    fetch_nvrtc_if_needed "$listing" || say "warning: NVRTC could not be fetched"
fi

errors=$(mktemp)
trap 'rm -f -- "$errors"' EXIT
reports='' table='' remarks='' previous='' failed=0 waived=0
for sample in "${samples[@]}"; do
    [[ ! -t 2 ]] || say "Running $sample"
    run_sample "$sample"
    reports+=${reports:+,}$report
    table+=$(summary_rows "$sample" "$result" "$report")$'\n'
    [[ $result != FAILED ]] || failed=$((failed + 1))
    [[ $result != waived ]] || waived=$((waived + 1))
    if [[ -n $messages ]]; then
        if [[ $messages == "$previous" ]]; then messages="the same"; else previous=$messages; fi
        remarks+=$'\n'"$sample: $messages"
    fi
done

if $json; then
    if ((failed + waived)); then passed=false; else passed=true; fi
    printf '{"passed":%s,"samples":[%s]}\n' "$passed" "$reports"
else
    summary_heading "$reports" "${why_cpu:-no GPU was found}"
    echo
    printf '%s' "$table" | summary_table
    printf '\nSamples: %d passed, %d failed, %d waived.\n' \
        $((${#samples[@]} - failed - waived)) "$failed" "$waived"
    [[ -z $output ]] || ((failed + waived)) || printf 'The pictures are in %s\n' "$output"
fi
[[ -z $remarks ]] || say "$remarks"
exit $((failed ? 1 : waived ? 2 : 0))
