#!/bin/sh
# Tunes one GEMM on this machine's OpenCL device, then asks for the answer as a program would.
# Usage: HONE_HOME=DIR sh examples/demo.sh PATH/TO/hone
set -eu

hone=${1:?usage: HONE_HOME=DIR sh examples/demo.sh PATH/TO/hone}
: "${HONE_HOME:?set HONE_HOME, since the demo stops the daemon that it uses}"

show() {
    printf '\n$ hone %s\n' "$*"
    "$hone" "$@"
}

trap '"$hone" stop >/dev/null' EXIT
trap 'exit 130' INT TERM HUP

show devices
show tune gemm m=512 n=512 k=512 --time 40s
show best gemm m=512 n=512 k=512
