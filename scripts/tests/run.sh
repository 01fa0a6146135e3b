#!/usr/bin/env bash
# Runs the `test_*` functions of every *_test.sh here, or of the files named.
# Each gets its own shell, and starts in its own empty folder, $sandbox.
set -euo pipefail
here=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
(($#)) || set -- "$here"/*_test.sh

# shellcheck source=scripts/lib.sh
source "$here/../lib.sh"
# The program behind run_all.sh, which test.sh has built already.
[[ -n ${RUN_ALL:-} ]] || RUN_ALL=$(build dev run_all)/run_all
export RUN_ALL

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
passed=0 failed=0
for file; do
    file=$(readlink -e -- "$file") || { echo "error: no such test file" >&2; exit 1; }
    mapfile -t names < <(sed -nE 's/^(test_\w+)\(\).*/\1/p' "$file")
    for name in "${names[@]}"; do
        # The space catches missing quotes in every test.
        sandbox=$(mktemp -d "$work/sand box.XXXXXX")
        printf '%s: %s ... ' "${file##*/}" "${name#test_}"
        # shellcheck disable=SC2016 # The new shell expands these.
        if (cd "$sandbox" && bash -e -c 'source "$1"; "$2"' test "$file" "$name") \
            </dev/null &>"$work/log"; then
            echo ok
            passed=$((passed + 1))
        else
            echo FAILED
            sed 's/^/    /' "$work/log"
            failed=$((failed + 1))
        fi
    done
done
echo "$passed passed, $failed failed"
((passed > 0 && failed == 0))
