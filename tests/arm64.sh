#!/bin/sh
# Tests the arm64 build on another architecture, under qemu-user. Run it from the root of the tree.
#
#   tests/arm64.sh quick     compiles the Go packages and the C fast lane, and runs the tests closest to the hardware
#   tests/arm64.sh FOLDER    builds everything into FOLDER, runs the Go tests, then C programs on two ranks
set -eu
[ $# = 1 ] || { echo "usage: tests/arm64.sh quick|FOLDER" >&2; exit 2; }

sh tests/packages.sh arm64
go=${GO:-go}
export GOARCH=arm64 CC=aarch64-linux-gnu-gcc TEST_EMULATOR=qemu-aarch64 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu

go_test() {
	$go test -trimpath -vet=off -count=1 -timeout 30m -exec $TEST_EMULATOR "$@"
}

if [ "$1" = quick ]; then
	$CC -fsyntax-only -Wall -Wextra -Werror -Iinclude -Icapi/native capi/native/*.c
	export CGO_ENABLED=0
	$go build -trimpath ./impl ./capi/guest
	go_test ./impl/mem ./impl/ch3/ring ./impl/ch3/shm ./impl/datatype ./impl/op
	exit
fi

make --no-print-directory FC= BUILD="$1" all
prefix=$(cd "$1" && pwd)
# The tests of tests/ and bench/ drive a product that this machine can run by itself.
export CGO_ENABLED=1
go_test $($go list ./... | grep -Ev '^gompi/(tests|bench)(/|$)')

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# on_two_ranks [EMULATOR'S OPTION]... PROGRAM. mpiexec's own LD_AUDIT would reach the emulator too.
on_two_ranks() {
	timeout 600 $TEST_EMULATOR "$prefix/bin/mpiexec" --no-drop-in -n 2 $TEST_EMULATOR "$@" >"$work/output"
	[ "$(grep -c '^passed [0-9]* checks$' "$work/output")" = 2 ] || { cat "$work/output" >&2; exit 1; }
}

for name in fast_lane operations external32 threads window_atomics; do
	"$prefix/bin/mpicc" -cc=$CC -O1 -Wall -Wextra -Werror -pthread -o "$work/$name" tests/c/$name.c -lm
	on_two_ranks "$work/$name"
	echo "ok  	$name.c"
done
on_two_ranks -E GOMPI_CHANNEL=tcp "$work/fast_lane"
echo "ok  	fast_lane.c over tcp"
for name in fast_lane window_atomics; do
	on_two_ranks -p 65536 "$work/$name"
	echo "ok  	$name.c with pages of 64 KiB"
done

# The stand-in for MPICH does nothing, so the program passes only if the audit library replaces it.
$CC -c -Iinclude -o "$work/ordering.o" tests/c/ordering.c
aarch64-linux-gnu-nm -u "$work/ordering.o" | awk '/ MPI_/ { print "void " $2 "(void) {}" }' |
	$CC -shared -fPIC -Wl,-soname,libmpich.so.12 -o "$work/libmpich.so.12" -x c -
$CC -o "$work/ordering" "$work/ordering.o" "$work/libmpich.so.12" -Wl,-rpath,"$work"
on_two_ranks -E LD_AUDIT="$prefix/lib/gompi/libgompi-audit.so" "$work/ordering"
echo "ok  	ordering.c, linked against MPICH's soname"
