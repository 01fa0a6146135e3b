#!/usr/bin/env bash
# Stands in for cargo, and logs its calls in $CALLS. The samples are in $CARGO_TARGET_DIR/debug.
#   IGNORED      the names of the ignored tests
#   CARGO_FAILS  a call that holds this text fails
echo "cargo $* [${LD_LIBRARY_PATH:-}] [${NVRTC_12_DIR:-} ${NVRTC_13_DIR:-}]" >>"$CALLS"
[[ -z ${CARGO_FAILS:-} || $* != *"$CARGO_FAILS"* ]] || exit 101
case $* in
    run*realpath*) echo "$CARGO_TARGET_DIR/debug/run_all" ;;
    test*realpath*) echo "$CARGO_TARGET_DIR/debug/deps/one"$'\n'"$CARGO_TARGET_DIR/debug/deps/two" ;;
    *--list) for name in $IGNORED; do echo "$name: test"; done ;;
esac
