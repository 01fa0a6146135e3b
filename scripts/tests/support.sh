# What the script tests share.
# shellcheck shell=bash disable=SC2034

# shellcheck source=scripts/lib.sh
source "${BASH_SOURCE[0]%/*}/../lib.sh"
set -euo pipefail
sandbox=$PWD
stand_ins=$scripts/tests/stand_ins
trap 'say "failed at line $LINENO: $BASH_COMMAND"' ERR
set -o errtrace

# exits CODE COMMAND...: runs it, demands that exit code, and keeps its output in $out and $err.
exits() {
    local code=0
    out=$("${@:2}" 2>"$sandbox/stderr") || code=$?
    err=$(<"$sandbox/stderr")
    ((code == $1)) || die "${*:2}: exit code $code, not $1"$'\n'"$out"$'\n'"$err"
}

equal() { [[ $1 == "$2" ]] || die "expected '$2', got '$1'"; }
has() { [[ $1 == *"$2"* ]] || die "expected '$2' in:"$'\n'"$1"; }
lacks() { [[ $1 != *"$2"* ]] || die "did not expect '$2' in:"$'\n'"$1"; }
is_empty_folder() { equal "$(ls -A "$1")" ''; }

# Perl's parser is independent of ours, and comes with git.
is_json() { perl -MJSON::PP -0777 -e 'decode_json(<STDIN>)' <<<"$1" || die "not JSON: $1"; }

# A copy of the scripts in $project, for a test to put stand-ins beside.
copy_scripts() {
    project=$sandbox/project
    mkdir -p "$project/scripts" "$sandbox/tools"
    cp "$scripts"/*.sh "$project/scripts"
}

stand_in_samples() {
    mkdir -p "$1"
    for sample in "${samples[@]}"; do cp "$stand_ins/sample.sh" "$1/$sample"; done
}

# program FILE CODE: writes a small stand-in.
program() {
    rm -f "$1"
    printf '#!/usr/bin/env bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# Cuts PATH down to the basics: no cargo, jq, Python or network.
only_tools() {
    local tool
    mkdir -p "$sandbox/tools"
    for tool in bash cat chmod cp cut dirname env grep head ln ls mkdir mktemp mv nproc perl readlink rm \
        sed sha256sum sleep sort uname flock; do
        ln -sf "$(command -v "$tool")" "$sandbox/tools/$tool"
    done
    export PATH=$sandbox/tools
}
