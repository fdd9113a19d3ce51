#!/bin/busybox sh
# The first process of a guest of guest.sh, which supplies /settings and /command.
set -e
/bin/busybox --install -s /bin
export PATH=/bin
. /settings
for module in $(cat /modules/order); do insmod "/modules/$module"; done

mkdir /host /changes /guest
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t tmpfs -o mode=755 tmpfs /changes
mkdir /changes/files /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/files,workdir=/changes/work overlay /guest
cd /guest
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs devtmpfs dev
mount -t tmpfs -o mode=755 tmpfs run
mkdir dev/shm dev/pts run/guest
mount -t tmpfs tmpfs dev/shm
mount -t devpts devpts dev/pts
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
cp /bin/busybox /command run/guest

hostname "guest$number"
rm -f etc/hosts
printf '%s\n' '127.0.0.1 localhost' '10.1.0.1 guest1' '10.1.0.2 guest2' >etc/hosts
ip link set lo up
if [ "$linked" ]; then
	ip link set eth1 name roce0
else
	ip link add eth0 type dummy
	ip link add roce0 type dummy
fi
ip address add "10.1.0.$number/24" dev eth0
ip address add "10.2.0.$number/24" dev roce0
ip link set eth0 up
ip link set roce0 mtu 4200 multicast on up
chroot . /usr/bin/env PATH=/usr/bin:/usr/sbin rdma link add rxe0 type rxe netdev roce0
chmod 666 dev/infiniband/uverbs* dev/null
ulimit -l unlimited

# A process under chroot may not make user namespaces, so the guest's files become the real root.
exec switch_root . /run/guest/busybox sh -c '
	busybox=/run/guest/busybox
	port() { for p in /sys/class/virtio-ports/*; do [ "$($busybox cat $p/name)" != $1 ] || echo /dev/${p##*/}; done; }
	$busybox mkfifo /run/guest/out /run/guest/err
	$busybox cat /run/guest/out >$(port out) & out=$!
	$busybox cat /run/guest/err >$(port err) & err=$!
	$busybox env -i /bin/bash /run/guest/command <$(port in) >/run/guest/out 2>/run/guest/err
	echo $? >$(port status)
	# What the command left running must not hold the guest up.
	for p in /proc/[0-9]*; do case ${p#/proc/} in 1 | $out | $err) ;; *) kill -KILL ${p#/proc/} ;; esac; done 2>/dev/null
	wait $out $err
	$busybox poweroff -f'
