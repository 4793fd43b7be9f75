#!/bin/sh
# Uses the hone that is installed under the prefix $1 as a new user would, with a home of its own.
set -eu
hone=$1/bin/hone
examples=$1/share/doc/hone/examples
HOME=$(mktemp -d)
cd "$HOME"

# prints TEXT COMMAND...
prints() {
    text=$1
    shift
    if ! "$@" >output 2>&1 || ! grep -qF "$text" output; then
        printf '%s failed, or did not print %s:\n' "$*" "$text" >&2
        cat output >&2
        exit 1
    fi
}

prints '"faults":0' "$hone" doctor --json
prints '"state":"done"' "$hone" tune "$examples/stencil/stencil.json" w=64 h=64 --trials 2 --json
prints '"match":"exact"' "$hone" best stencil/five_point w=64 h=64 --json
prints '"state":"done"' "$hone" tune gemm m=64 n=64 k=64 --device sim:910b2 --trials 2 --json
prints stopped "$hone" stop

# The library must find the daemon by itself. eval, because pkg-config escapes the spaces in a path.
eval "cc \"\$examples/libhone/matmul.c\" -o matmul $(pkg-config --cflags --libs hone OpenCL)"
prints '4096 of 4096 elements are right' ./matmul 64 64 64 1
prints '"match":"exact"' "$hone" best gemm m=64 n=64 k=64 --json
prints stopped "$hone" stop

prints 'hone doctor' zcat -f "$1"/share/man/man1/hone.1*
prints _hone cat "$1/share/bash-completion/completions/hone"
