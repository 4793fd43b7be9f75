#!/bin/sh
# Run by `make test-install`, as the first process of namespaces of its own, with an empty folder to work in.
# shellcheck disable=SC2086 # That folder's name has no spaces.
set -eu
[ $$ = 1 ] || { echo "Run this through make test-install" >&2 && exit 2; }

checkout=$PWD
work=$1
prefix="$work/home/my tools"
mount -t tmpfs -o mode=755 tmpfs $work
mkdir $work/home $work/layers $work/tmp
mkdir -m 700 $work/away
git clone -q "file://$checkout" $work/home/clone
chown -R nobody $work/home $work/tmp

step() {
    echo "[ $(($(date +%s) - started)) s ] $*"
}

as_user() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups env -i PATH=/usr/bin:/bin HOME=$work/home TMPDIR=$work/tmp \
        ${OPENBLAS_CORETYPE:+OPENBLAS_CORETYPE="$OPENBLAS_CORETYPE"} POCL_CACHE_DIR=$work/tmp/pocl "$@"
}

# `make test` has gcc's optimised build, so this is clang's, and the quickest.
make_as_user() {
    as_user make -s -C $work/home/clone -j"$(nproc)" CC=clang CFLAGS='-O0 -Werror' "$@"
}

expect_same() {
    [ "$1" = "$2" ] || { printf 'Expected:\n%s\nFound:\n%s\n' "$2" "$1" >&2 && exit 1; }
}

# What is written to these folders from now on lands in $work/layers.
cover_system() {
    for folder in usr etc var; do
        mkdir $work/layers/$folder $work/layers/$folder.work
        mount -t overlay -o lowerdir=/$folder,upperdir=$work/layers/$folder,workdir=$work/layers/$folder.work \
            overlay /$folder
    done
}

started=$(date +%s)
unset MAKEFLAGS
cover_system
cd $work/home
step "A clone builds with clang and no warnings"
make_as_user

step "DESTDIR takes everything, and uninstall leaves what is not hone's"
stage=$work/home/stage
as_user mkdir -p $stage/usr/share
make_as_user install install-user-service install-system-service -j1 DESTDIR=$stage PREFIX=/usr
grep -q '^ExecStart="/usr/bin/honed"' $stage/etc/systemd/system/hone.service
grep -q '^ExecStart="/usr/bin/honed"' $stage$work/home/.config/systemd/user/hone.service
expect_same "$(grep -rl $stage $stage)" ""
echo 'keep = 1d' >>$stage/etc/hone/hone.conf
make_as_user install DESTDIR=$stage PREFIX=/usr
make_as_user uninstall DESTDIR=$stage PREFIX=/usr
expect_same "$(cd $stage && find . | sort | xargs)" ". ./etc ./etc/hone ./etc/hone/hone.conf ./usr ./usr/share"
make_as_user install PREFIX=relative 2>&1 | grep -q 'give an absolute path'

step "It installs under a prefix, and is packed"
make_as_user install PREFIX="$prefix"
make_as_user deb
mv clone/build/hone_*.deb $work
cp clone/tests/install/use.sh $work
mv clone $work/away
mount -t tmpfs tmpfs "$checkout"

step "It works from that prefix"
as_user PKG_CONFIG_PATH="$prefix/lib/pkgconfig" LD_LIBRARY_PATH="$prefix/lib" sh $work/use.sh "$prefix"

step "It works from the package"
dpkg --install $work/hone_*.deb >/dev/null
for name in libcjson libopenblas libopencl libsqlite3 libuv opencl-icd; do
    dpkg-query -W -f '${Depends}' hone | grep -q $name || expect_same "no such dependency" $name
done
expect_same "$(dpkg --verify hone)" ""
as_user sh $work/use.sh /usr

step "Neither leaves anything"
dpkg --purge hone >/dev/null
expect_same "$(find $work/layers -name '*hone*' ! -type c)" ""
mv $work/away/clone .
make_as_user uninstall PREFIX="$prefix"
[ ! -e "$prefix" ] || expect_same "$(find "$prefix")" ""

step "As root, the loader finds the library under the default prefix"
make -s -C clone install
/sbin/ldconfig -p | grep -q /usr/local/lib/libhone.so.0
make -s -C clone uninstall
expect_same "$(find $work/layers -name '*hone*' ! -type c; /sbin/ldconfig -p | grep libhone)" ""
step "Passed"
