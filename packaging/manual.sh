#!/bin/sh
# Prints a manual page from its template, in which a line "@PART@" stands for what a program or a file says of itself.
# So commands and options come from the tables that parse them. Usage: sh packaging/manual.sh TEMPLATE BUILD
set -eu
template=$1 build=$2
program=$build/$(basename "$template" .1.in)
version=$("$build/hone" --version)

escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/`/\\(ga/g' -e 's/…/.../g' -e 's/^\./\\\&./'
}

# Turns the lines "  --name VALUE  what it does" into a list, and drops the others.
options() {
    escape | sed -nE 's/^  (\\-\\-[^ ]+)( [^ ]+)?  +(.*)/.TP\n\\fB\1\\fI\2\\fR\n\3/p'
}

general=$("$build/hone" --help | grep '^  --')

commands() {
    for name in $("$build/hone" --help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p'); do
        help=$("$build/hone" "$name" --help)
        printf '%s\n' "$help" | escape | sed -n -e '1s/^usage: \(.*\) \[options\]/.SS "\1"/p' -e 3p
        printf '%s\n' "$help" | grep -vxF "$general" | options
    done
}

verbatim() {
    echo .EX
    escape <"$1"
    echo .EE
}

while IFS= read -r line; do
    case $line in
    .TH*) printf '%s "" "%s"\n' "$line" "$version" ;;
    @COMMANDS@) commands ;;
    @OPTIONS@) "$program" --help | options ;;
    @HEADER@) verbatim client/hone.h ;;
    @SETTINGS@) verbatim service/hone.conf ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$template"
