#!/bin/sh
# Packs what is built in $BUILD as $BUILD/hone_VERSION_ARCHITECTURE.deb. It needs dpkg-dev, but not root.
set -eu
umask 022

command -v dpkg-shlibdeps >/dev/null || { echo "make deb needs dpkg-dev: run make deps-packaging" >&2 && exit 2; }
version=$("$BUILD/hone" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
package=$BUILD/hone_${version}_$architecture.deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/hone

DESTDIR=$root PREFIX=/usr LIBDIR=$libdir SYSCONFDIR=/etc SYSTEM_UNITS=/usr/lib/systemd/system \
    USER_UNITS=/usr/lib/systemd/user SYSUSERS=/usr/lib/sysusers.d \
    sh packaging/install.sh programs library manual user_units system_units >/dev/null
(
    cd "$root"
    rm -r usr/share/hone # dpkg keeps its own list.
    cp usr/share/doc/hone/LICENSE usr/share/doc/hone/copyright
    gzip -9n usr/share/man/*/*
    strip --strip-unneeded usr/bin/* ".$libdir/libhone.so.0"
    strip --strip-debug --enable-deterministic-archives ".$libdir/libhone.a"
    size=$(du -sk --apparent-size . | cut -f1)

    mkdir DEBIAN
    find usr -type f -exec md5sum {} + | LC_ALL=C sort -k2 >DEBIAN/md5sums
    echo /etc/hone/hone.conf >DEBIAN/conffiles
    echo 'activate-noawait ldconfig' >DEBIAN/triggers
    echo "libhone 0 hone (>= $version)" >DEBIAN/shlibs
    echo 'Source: hone' >../control # dpkg-shlibdeps wants one.
    libraries=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 -xlibsqlite3-0 \
        "$root"/usr/bin/* "$root$libdir/libhone.so.0")
    # Symbols do not show what the store's SQL needs, nor that there must be a driver.
    cat >DEBIAN/control <<END
Package: hone
Version: $version
Architecture: $architecture
Maintainer: $DEB_MAINTAINER
Installed-Size: $size
Depends: ${libraries#shlibs:Depends=}, libsqlite3-0 (>= 3.38), pocl-opencl-icd | opencl-icd
Suggests: bash-completion, ocl-icd-opencl-dev, pkg-config, slurm-client
Section: devel
Priority: optional
Description: autotuner for compute kernels
 hone finds the fastest correct configuration of a compute kernel for each
 shape and device, remembers it, and answers when a program asks.
 .
 This package has the command, the daemon with its systemd units, and libhone
 with its header. It starts and enables nothing.
END
)
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
