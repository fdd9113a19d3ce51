#!/bin/sh
# Packs files of a built tree into a tarball and a Debian package in $dist_folder. `make dist` runs it:
#
#   dist.sh BUILD VERSION 'EXECUTABLE...' FILE...
set -eu
umask 022
build=$1 version=$2 executables=$3
shift 3

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir -p -- "$dist_folder"

# The library says what it was built for, which need not be this machine.
case $(LC_ALL=C readelf -h "$build/lib/libgompi.so") in
*X86-64*) machine=x86_64 architecture=amd64 ;;
*AArch64*) machine=aarch64 architecture=arm64 ;;
*)
	echo "Cannot tell whether $build/lib/libgompi.so is for x86-64 or arm64; is readelf (binutils) installed?" >&2
	exit 1
	;;
esac

name=gompi-$version-linux-$machine
mkdir "$work/$name"
(cd -- "$build" && cp -P --no-preserve=mode --parents -- "$@" "$work/$name")
(cd -- "$work/$name" && chmod 755 $executables)

# A package appears under its name only when it is whole.
deliver() {
	mv -f -- "$work/$1" "$dist_folder/$1"
	printf 'Wrote %s\n' "$dist_folder/$1"
}

tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "$work/$name.tar.gz" "$name"
deliver "$name.tar.gz"

if ! command -v dpkg-deb >/dev/null; then
	echo "Left out the Debian package: there is no dpkg-deb. Install dpkg, then run make dist again."
	exit
fi
sh packaging/debian/lay-out.sh "$work/$name" "$work/root" "$version" "$architecture" "$machine-linux-gnu"
# Every dpkg reads gzip.
dpkg-deb --root-owner-group -Zgzip -z6 --build "$work/root" "$work/gompi_${version}_$architecture.deb" >/dev/null
deliver "gompi_${version}_$architecture.deb"
