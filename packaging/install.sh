#!/bin/sh
# Installs the parts that its arguments name, or with `nothing` removes them all. packaging.mk sets the variables.
# Each file and folder that it makes goes on a list, so removal takes exactly those, whichever version put them there.
set -eu
umask 022

fail() {
    echo "$*" >&2
    exit 2
}

# Units and pkg-config files give these characters meanings of their own.
for folder in "$PREFIX" "$LIBDIR" "$SYSCONFDIR" "$SYSTEM_UNITS" "$USER_UNITS" "$SYSUSERS"; do
    case $folder in
    *[\"\'\\%\$\#\|\&]*) fail "cannot install in $folder: the path has one of \" ' \\ % \$ # | &" ;;
    /*) ;;
    *) fail "cannot install in '$folder': give an absolute path, such as PREFIX=\$HOME/.local" ;;
    esac
done
list=$DESTDIR$PREFIX/share/hone/installed
made=

make_folder() {
    [ ! -d "$DESTDIR$1" ] || return 0
    make_folder "$(dirname "$1")"
    mkdir "$DESTDIR$1"
    made="$made$1
"
}

# put MODE SOURCE TARGET
put() {
    make_folder "$(dirname "$3")"
    install -m "$1" "$2" "$DESTDIR$3"
    printf '%s%s\n' "$made" "$3" >>"$list"
    made=
}

# put_edited SOURCE TARGET SED_ARGUMENT...
put_edited() {
    source=$1 target=$2
    shift 2
    put 644 /dev/null "$target"
    sed "$@" "$source" >"$DESTDIR$target"
}

put_units() {
    put 644 "service/$1/hone.socket" "$2/hone.socket"
    put_edited "service/$1/hone.service" "$2/hone.service" -e "s|/usr/local/bin/honed|\"$PREFIX/bin/honed\"|" \
        -e "s|--config /etc/hone/hone.conf|--config \"$SYSCONFDIR/hone/hone.conf\"|"
}

programs() {
    for name in hone honed hone-worker; do
        put 755 "$BUILD/$name" "$PREFIX/bin/$name"
    done
}

library() {
    soname=$(readlink "$BUILD/libhone.so")
    put 644 "$BUILD/$soname" "$LIBDIR/$soname"
    put 644 "$BUILD/libhone.a" "$LIBDIR/libhone.a"
    ln -sf "$soname" "$DESTDIR$LIBDIR/libhone.so"
    echo "$LIBDIR/libhone.so" >>"$list"
    put 644 "$BUILD/include/hone.h" "$PREFIX/include/hone.h"
    put_edited "$BUILD/hone.pc" "$LIBDIR/pkgconfig/hone.pc" -e "s|^libdir=.*|libdir=$LIBDIR|" \
        -e "s|^includedir=.*|includedir=$PREFIX/include|" -e '/^[a-z]*dir=/s/ /\\ /g'
    refresh_libraries
}

manual() {
    for page in "$BUILD"/man/*; do
        put 644 "$page" "$PREFIX/share/man/man${page##*.}/${page##*/}"
    done
    put 644 packaging/hone.bash "$PREFIX/share/bash-completion/completions/hone"
    for file in README.md LICENSE docs/* examples/* examples/*/*; do
        [ ! -f "$file" ] || put 644 "$file" "$PREFIX/share/doc/hone/$file"
    done
}

user_units() {
    put_units user "$USER_UNITS"
}

system_units() {
    put_units system "$SYSTEM_UNITS"
    put 644 service/system/sysusers.conf "$SYSUSERS/hone.conf"
    [ -e "$DESTDIR$SYSCONFDIR/hone/hone.conf" ] || put 644 service/hone.conf "$SYSCONFDIR/hone/hone.conf"
}

refresh_libraries() {
    if [ -z "$DESTDIR" ] && [ -w /etc/ld.so.cache ]; then
        PATH=$PATH:/sbin ldconfig
    fi
}

# A config file with a setting in it is the user's. A folder stays if anything else has come to use it.
remove() {
    case $1 in
    */hone/hone.conf) if grep -qs '^[[:space:]]*[^#[:space:]]' "$1"; then echo "Kept $1" && return; fi ;;
    esac
    if [ -d "$1" ]; then rmdir --ignore-fail-on-non-empty "$1"; else rm -f "$1"; fi
}

if [ "$*" = nothing ]; then
    [ -f "$list" ] || { echo "Nothing is installed in $DESTDIR$PREFIX" && exit; }
    paths=$(LC_ALL=C sort -ru "$list") # What is in a folder comes before the folder.
    rm -f "$list"
    printf '%s\n' "$paths" | while IFS= read -r path; do remove "$DESTDIR$path"; done
    refresh_libraries
    echo "Removed hone from $DESTDIR$PREFIX"
else
    mkdir -p "${DESTDIR:-/}"
    make_folder "$PREFIX/share/hone"
    for part; do "$part"; done
    echo "Installed hone in $DESTDIR$PREFIX"
fi
