#!/usr/bin/env bash
# Stands in for the sample that it is named after, and logs its arguments in $CALLS.
#   GPU="DRIVER CAPABILITY"  there is a GPU, and NVRTC too if LD_LIBRARY_PATH starts with /nvrtc/
#   OPENGL                   none, or mesa for one that cannot share with the GPU
#   EMULATED                 it runs under the emulator
#   FATE_<name>              wrong, error, waive, crash or lie, in place of a pass
name=${0##*/}
read -r driver capability <<<"${GPU:-}"

if [[ $1 == --list-devices ]]; then
    if [[ -n $driver ]]; then
        echo "Device 0: Slow, compute capability 5.0, 1 SMs, 1.0 GiB"
        echo "Device 1: Test GPU, compute capability $capability, 9 SMs, 8.0 GiB (selected)"
        echo "Driver: CUDA $driver"
    else
        echo 'No GPU: no driver, "none"'
    fi
    case ${LD_LIBRARY_PATH:-} in
        /nvrtc/*) echo "Compiler: NVRTC ${LD_LIBRARY_PATH:7:2}.0 (somewhere)" ;;
        *) echo "Compiler: NVRTC was not found" ;;
    esac
    exit
fi

if [[ $* == *--graphics=opengl* ]]; then
    [[ -n $driver || $1 != --backend=gpu ]] || { echo "waived: no GPU" >&2; exit 2; }
    [[ ${OPENGL:-} != none ]] || { echo "waived: no OpenGL" >&2; exit 2; }
    [[ ${OPENGL:-} != mesa ]] || echo "Frames go through the host, because of Mesa"
    exit 0
fi

echo "$name$(printf ' <%s>' "$@")" >>"$CALLS"
for argument; do
    [[ $argument != --output=* ]] || echo picture >"${argument#*=}"
    [[ $argument != --backend=cpu ]] || driver=''
done

stop() {
    echo "$2" >&2
    echo '{"sample":"'"$name"'","backend":null,"device":null,"passed":false,"runs":[]}'
    exit "$1"
}

place='"backend":"cpu","device":null' kernel=null skipped='' passed=true failure=null code=0
if [[ -n $driver ]]; then
    [[ ${LD_LIBRARY_PATH:-} == /nvrtc/* ]] || stop 2 "waived: no NVRTC"
    place='"backend":"gpu","device":"Test GPU"' kernel='"tuned"'
    skipped='{"name":"first","kernel":"simple","reason":"a {tile} is too large"}'
fi
[[ -z ${EMULATED:-} ]] || place='"backend":"emulator","device":"CUDA emulator"' kernel='"tuned"'
fate=FATE_$name
case ${!fate:-} in
    wrong) passed=false failure='"1 of 21 differs, at [2, 1]"' code=1 ;;
    lie) code=1 ;;
    error) stop 1 "error: out of memory" ;;
    waive) stop 2 "waived: no GPU" ;;
    crash)
        printf '{"sample":"%s","runs":[{"name":"first"}' "$name"
        printf 'a "panic" in C:\\src\n\t\033[31m\377\n' >&2
        kill -KILL $$
        ;;
esac
numbers='"size":[7,3],"microseconds":1234.567,"gigabytes_per_second":1.5e-1,"checked":21'
numbers+=',"million_texels_per_second":0.02,"mismatches":0'
printf '{"sample":"%s",%s,"passed":%s,"runs":[' "$name" "$place" "$passed"
printf '{"name":"%s","kernel":%s,%s,"failure":%s}%s' \
    first "$kernel" "$numbers" null , second "$kernel" "$numbers" "$failure" ''
printf '],"skipped":[%s],"notes":[]}\n' "$skipped"
exit "$code"
