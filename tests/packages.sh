#!/bin/sh
# Installs the Debian packages that the tests need and this machine lacks, or names them.
# With the argument `cluster`, those of the cluster tests, none of which starts a service;
# with `guest`, those of the emulated machines among them; with `arm64`, those of tests/arm64.sh.
set -eu

missing=

# need PACKAGE WITNESS: the witness is a command or a file that shows the package is there.
need() {
	command -v "$2" >/dev/null || [ -e "$2" ] || missing="$missing $1"
}

triplet=$(uname -m)-linux-gnu
if [ "${1-}" = guest ]; then
	need qemu-system-x86 qemu-system-x86_64
	need iproute2 rdma
	need ibverbs-providers /etc/libibverbs.d/rxe.driver
elif [ "${1-}" = arm64 ]; then
	need gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc
	need libc6-dev-arm64-cross /usr/aarch64-linux-gnu/include/stdio.h
	need qemu-user qemu-aarch64
elif [ "${1-}" = cluster ]; then
	need iproute2 ip
	need libibverbs-dev /usr/include/infiniband/verbs.h
	need nftables nft
	need openssh-client ssh
	need mpich mpiexec.hydra
	need openmpi-bin mpirun.openmpi
	need libpmix-dev "/usr/lib/$triplet/pmix2/lib/libpmix.so"
else
	need autoconf autoconf
	need autoconf-archive /usr/share/aclocal/ax_mpi.m4
	need automake aclocal
	need binutils nm
	need cmake cmake
	need environment-modules /usr/share/modules/init/sh
	need g++ g++
	need gdb gdb
	need gfortran gfortran
	need git git
	need groff-base groff
	need iproute2 ip
	need libibverbs-dev /usr/include/infiniband/verbs.h
	need meson meson
	need ninja-build ninja
	need pkgconf pkg-config
	need valgrind valgrind
	need mpich mpicc.mpich
	need libmpich-dev "/usr/include/$triplet/mpich/mpi.h"
	need openmpi-bin mpirun.openmpi
	need libpmix-dev "/usr/lib/$triplet/pmix2/include/pmix.h"
	need libcoarrays-mpich-dev "/usr/lib/$triplet/open-coarrays/mpich/bin/cafrun"
	need hdf5-tools h5dump
	need libhdf5-mpich-dev /usr/include/hdf5/mpich/hdf5.h
	need netpipe-mpich2 NPmpich2
	need scalapack-mpi-test "/usr/lib/$triplet/scalapack/mpich-tests/xdlu"
fi

[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
	remedy="There is no apt-get here. Install their equivalents"
elif [ "$(id -u)" != 0 ]; then
	remedy="Only root can install them. Run \`sudo apt-get install$missing\`"
else
	echo "Installing the Debian packages that the tests need:$missing"
	# One unreachable source fails the update, though the packages may be in another.
	apt-get -qq update || true
	DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends $missing && exit
	remedy="apt-get failed. Install them"
fi
echo "The tests need these Debian packages:$missing" >&2
[ $# -gt 0 ] || remedy="$remedy, or use \`make run-tests\` to go on without them"
echo "$remedy." >&2
exit 1
