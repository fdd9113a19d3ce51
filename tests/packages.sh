#!/bin/sh
# Installs the Debian packages that the tests need and this machine lacks, or names them.
set -eu

missing=

# need PACKAGE WITNESS: the witness is a command or a file that shows the package is there.
need() {
	command -v "$2" >/dev/null || [ -e "$2" ] || missing="$missing $1"
}

triplet=$(uname -m)-linux-gnu
need binutils nm
need cmake cmake
need g++ g++
need gfortran gfortran
need pkgconf pkg-config
need mpich mpicc.mpich
need libmpich-dev "/usr/include/$triplet/mpich/mpi.h"
need netpipe-mpich2 NPmpich2
need scalapack-mpi-test "/usr/lib/$triplet/scalapack/mpich-tests/xdlu"

[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
	remedy="There is no apt-get here. Install their equivalents"
elif [ "$(id -u)" != 0 ]; then
	remedy="Only root can install them. Run \`sudo apt-get install$missing\`"
else
	echo "Installing the Debian packages that the tests need:$missing"
	# One unreachable source fails the update, though the packages may be in another.
	apt-get -qq update || true
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing && exit
	remedy="apt-get failed. Install them"
fi
echo "The tests need these Debian packages:$missing" >&2
echo "$remedy, or use \`make run-tests\` to go on without them." >&2
exit 1
