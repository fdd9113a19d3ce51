#!/bin/bash
# Usage: cluster.sh [-slurm] [-ipv6] [COMMAND...]
#
# Makes the hosts login and node1 to node4 out of namespaces, runs COMMAND (or a shell) on login,
# and ends with it. The nodes run sshd, and with -slurm slurmd. Each host has an eth0 on a bridge:
# nodeN is 10.1.0.N and login 10.1.0.9, or with -ipv6 only fd00:1::N. Nothing leads out.
#
# On login, `on HOST COMMAND...` runs a command on a host without the network. The host `switch`
# holds the bridge br0, whose ports are named after their hosts. Logs are in /run/cluster.
#
# All of it lives in one PID namespace and in memory, so any number of clusters can run at once,
# and killing this script leaves nothing behind.
set -euo pipefail

if [[ ${1-} != -inside ]]; then
	if ((EUID != 0)); then
		echo "The test cluster needs root, to make namespaces and run sshd and Slurm in them." >&2
		exit 1
	fi
	servers=$(sh "$(dirname "$0")/servers.sh")
	exec unshare --pid --kill-child --mount-proc --net --uts --ipc bash "$0" -inside "$servers" "$@"
fi
(($$ == 1)) || exit
servers=$2
shift 2

slurm= prefix=10.1.0. length=24 address_flags=
while [[ ${1-} == -* ]]; do
	case $1 in
	-slurm) slurm=yes ;;
	-ipv6) prefix=fd00:1:: length=64 address_flags=nodad ;;
	*) echo "cluster.sh: unknown option $1" >&2 && exit 2 ;;
	esac
	shift
done

top=/run/cluster
declare -A number=([login]=9 [node1]=1 [node2]=2 [node3]=3 [node4]=4)
nodes=(node1 node2 node3 node4)

# await WHAT COMMAND... repeats the command until it succeeds.
await() {
	local deadline=$((SECONDS + 60))
	until "${@:2}" &>/dev/null; do
		if ((SECONDS > deadline)); then
			echo "cluster.sh: $1 did not come up" >&2
			tail -n 20 $top/*.log >&2
			exit 1
		fi
		sleep 0.02
	done
}

lay_out_files() {
	mount -t tmpfs -o mode=755 tmpfs /run
	mkdir -p $top/{etc/{slurm,ssh},usr/{bin,sbin},home/.ssh,state} /run/{sshd,local}
	# The home folder of root is the cluster's, so ssh needs no options and reads nobody's own keys.
	printf '%s\n' "root:*:0:0::$top/home:/bin/sh" 'sshd:*:100:65534::/run/sshd:/bin/false' >$top/etc/passwd
	printf '%s: files\n' passwd group hosts >$top/etc/nsswitch.conf
	touch $top/etc/{shadow,hosts,ssh/ssh_config}
	cat >$top/usr/bin/on <<-'END'
		#!/bin/sh
		read -r pid <"/run/cluster/$1.pid" || exit
		shift
		exec nsenter --target "$pid" --pid --mount --net --uts --ipc env -C "$PWD" -- "$@"
	END
	chmod +x $top/usr/bin/on
	configure_ssh
	configure_slurm
	mkdir /run/servers
	mount --bind "$servers/usr" /run/servers # its own path may hold a colon or a comma
	mount -t overlay -o lowerdir=$top/usr:/run/servers:/usr overlay /usr
	mount -t overlay -o lowerdir=$top/etc:/etc overlay /etc
}

configure_ssh() {
	ssh-keygen -q -t ed25519 -N '' -f $top/host_key
	ssh-keygen -q -t ed25519 -N '' -f $top/home/.ssh/id_ed25519
	cp $top/home/.ssh/{id_ed25519.pub,authorized_keys}
	echo "* $(<$top/host_key.pub)" >$top/home/.ssh/known_hosts
	# The default key exchange takes most of a login's time.
	printf '%s\n' 'BatchMode yes' 'KexAlgorithms curve25519-sha256' >$top/home/.ssh/config
	cat >$top/etc/ssh/sshd_config <<-END
		HostKey $top/host_key
		PasswordAuthentication no
		PidFile none
		MaxStartups 100
		SetEnv TMPDIR=/run/local
	END
}

configure_slurm() {
	for daemon in slurmctld slurmd slurmstepd; do ln -s $daemon-wlm $top/usr/sbin/$daemon; done
	printf '%s\n' CgroupPlugin=cgroup/v1 CgroupAutomount=no >$top/etc/slurm/cgroup.conf
	cat >$top/etc/slurm/slurm.conf <<-END
		ClusterName=test
		SlurmctldHost=login
		AuthType=auth/none
		CredType=cred/none
		ProctrackType=proctrack/pgid
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		StateSaveLocation=$top/state
		SlurmdSpoolDir=/run/local/slurmd
		SlurmdPidFile=/run/local/slurmd.pid
		TmpFS=/run/local
		SlurmdParameters=config_overrides
		${address_flags:+CommunicationParameters=EnableIPv6,DisableIPv4}
		NodeName=node[1-4] CPUs=256
		PartitionName=all Nodes=ALL Default=YES
	END
}

# become HOST gives the namespaces that it is run in the identity and private folders of a host.
become() {
	echo "$1" >/proc/sys/kernel/hostname
	cp $top/hosts "$top/$1.hosts"
	mount --bind "$top/$1.hosts" /etc/hosts
	mount -t tmpfs tmpfs /run/local
	mkdir /run/local/slurmd
	mount -t tmpfs tmpfs /dev/shm
	ip link set lo up
}

# start HOST leaves a first process there, which reaps orphans. It learns its number on login
# from login's /proc, before it mounts its own.
start() {
	unshare --pid --fork --mount --net --uts --ipc bash -ec "top=$top; $(declare -f become)"'
		read -r pid _ </proc/self/stat
		mount -t proc proc /proc
		become "$0"
		echo "$pid" >"$top/$0.pid"
		sleep infinity & wait' "$1" </dev/null &>>"$top/$1.log" &
}

plug_in() {
	# The high index lets a test add an interface that is listed first.
	ip link add "$1" index $((100 + number[$1])) netns "$(<$top/switch.pid)" \
		type veth peer name eth0 index 100 netns "$(<"$top/$1.pid")"
	on switch ip link set "$1" master br0 up
	on "$1" ip -batch - <<-END
		address add $prefix${number[$1]}/$length dev eth0 $address_flags
		link set eth0 up
	END
}

# serve HOST COMMAND... starts a server.
serve() {
	on "$1" setsid "${@:2}" </dev/null &>>"$top/$1.log" &
	disown
}

all_idle() {
	[[ $(sinfo --noheader --format '%D %t') == "${#nodes[@]} idle" ]]
}

lay_out_files
export HOME=$top/home TMPDIR=/run/local PATH=$PATH:/usr/sbin
unset SSH_AUTH_SOCK "${!SLURM_@}"
{
	printf '%s localhost\n' 127.0.0.1 ::1
	for host in "${!number[@]}"; do echo "$prefix${number[$host]} $host"; done
} >$top/hosts

for host in switch "${nodes[@]}"; do start "$host"; done
for host in switch "${nodes[@]}"; do await "$host" test -s "$top/$host.pid"; done
become login
echo 1 >$top/login.pid
on switch ip link add br0 up type bridge mcast_snooping 0
for host in "${!number[@]}"; do plug_in "$host"; done

for node in "${nodes[@]}"; do serve "$node" /usr/sbin/sshd -D -e; done
if [[ $slurm ]]; then
	serve login slurmctld -D
	await slurmctld grep -q 'Running as primary' $top/login.log
	for node in "${nodes[@]}"; do serve "$node" slurmd -D; done
	await Slurm all_idle
fi
for node in "${nodes[@]}"; do await "sshd on $node" grep -q 'Server listening' "$top/$node.log"; done

# This shell stays, to reap orphans.
(($# > 0)) || set -- bash
"$@"
exit
