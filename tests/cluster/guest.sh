#!/bin/bash
# Usage: guest.sh [-cpus N] [-memory MIB] [-link FOLDER 1|2] [NAME=VALUE...] COMMAND...
#
# Boots an emulated machine with the Soft-RoCE device rxe0, runs COMMAND there as root in the
# current folder, and exits with its status, or with 125 if the guest failed. The guest sees this
# machine's files; what it writes stays in its memory. Of the environment it gets only PATH, HOME,
# GOMPI_* and TEST_*. Any number of guests can run at once.
#
# Guest N has 10.1.0.N on eth0, and 10.2.0.N on roce0, which carries rxe0. Both lead nowhere, or
# with -link to the other guest that was given the same folder.
set -euo pipefail

here=$(dirname "$0")
cpus=1 memory=2048 number=1 link=
while [[ ${1-} == -* ]]; do
	case $1 in
	-cpus) cpus=$2 ;;
	-memory) memory=$2 ;;
	-link) link=$2 number=$3 && shift ;;
	*) echo "guest.sh: unknown option $1" >&2 && exit 125 ;;
	esac
	shift 2
done
if (($# == 0)); then
	sed -n '2s/^# //p' "$0" >&2
	exit 125
fi
if [[ $(uname -m) != x86_64 ]]; then
	echo "guest.sh: the guest runs this machine's programs, and is made for x86-64 only" >&2
	exit 125
fi
sh "$here/../packages.sh" guest >&2 </dev/null || exit 125
kernel=$(sh "$here/kernel.sh" </dev/null) || exit 125

work=$(mktemp -d)
qemu=
trap '[[ -z $qemu ]] || kill "$qemu" 2>/dev/null; rm -rf "$work"' EXIT
mkdir "$work/first"
install -m 755 "$here/guest-init.sh" "$work/first/init"
echo "number=$((number)) linked=${link:+yes}" >"$work/first/settings"
{
	for name in PATH HOME "${!GOMPI_@}" "${!TEST_@}"; do printf 'export %s=%q\n' "$name" "${!name-}"; done
	printf 'cd %q && exec env --' "$PWD"
	printf ' %q' "$@"
} >"$work/first/command"
(cat "$kernel/initrd" && cd "$work/first" && find . | "$kernel/busybox" cpio -o -H newc 2>/dev/null) >"$work/initrd"

options=(
	-accel tcg -cpu max,-avx,-avx2,-fma,-f16c,-erms,-la57 -smp "$cpus" -m "$memory" -nodefaults -display none -no-reboot
	-kernel "$kernel/vmlinuz" -initrd "$work/initrd" -serial "file:$work/console"
	-append 'console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check tsc=reliable init_on_alloc=0'
	-virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap
	-device virtio-serial-pci -chardev stdio,id=in -device virtserialport,chardev=in,name=in
)
for port in out err status; do
	options+=(-chardev "file,id=$port,path=${work//,/,,}/$port" -device "virtserialport,chardev=$port,name=$port")
done
for card in ${link:+0 1}; do
	ends=${link//,/,,}/card$card
	options+=(
		-netdev "dgram,id=card$card,local.type=unix,local.path=$ends.$number,remote.type=unix,remote.path=$ends.$((3 - number))"
		-device "virtio-net-pci,netdev=card$card,mac=52:54:00:00:0$card:0$number,romfile=,rx_queue_size=1024"
	)
done

mkfifo "$work/out" "$work/err"
cat "$work/out" &
cat "$work/err" >&2 &
[[ ! -t 0 ]] || exec </dev/null
# QEMU ends with this script, even if that is killed.
setpriv --pdeathsig KILL qemu-system-x86_64 "${options[@]}" <&0 >/dev/null 2>"$work/qemu" &
qemu=$!
wait "$qemu" || true
qemu=
: 3<>"$work/out" 4<>"$work/err" # ends the readers if QEMU never started
wait
if [[ ! -s $work/status ]]; then
	echo "guest.sh: the guest ended before its command did" >&2
	tail -n 40 "$work/qemu" "$work/console" >&2 || true
	exit 125
fi
exit "$(<"$work/status")"
