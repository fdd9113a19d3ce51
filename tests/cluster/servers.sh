#!/bin/sh
# Prints the folder that holds Debian's sshd and Slurm, and unpacks them there the first time.
# Installing them instead would give this machine an ssh server and Slurm services of its own.
set -eu

folder=${XDG_CACHE_HOME:-$HOME/.cache}/gompi/cluster-servers
packages="openssh-server slurmctld slurmd slurm-client"

if [ ! -d "$folder" ]; then
	echo "Unpacking $packages into $folder" >&2
	mkdir -p "${folder%/*}"
	work=$(mktemp -d "$folder.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	mkdir -p "$work/partial" "$work/root/usr/lib"
	ln -s usr/lib "$work/root/lib"
	# apt leaves out what is installed already, and brings what else they depend on.
	download() {
		apt-get -qq install --download-only --no-install-recommends -o Debug::NoLocking=1 \
			-o APT::Sandbox::User=root -o Dir::Cache::Archives="$work" $packages >&2
	}
	download 2>/dev/null || { apt-get -qq update >&2 || true; download; }
	for package in "$work"/*.deb; do
		[ ! -e "$package" ] || dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$work/root"
	done
	mv -T "$work/root" "$folder" || [ -d "$folder" ]
fi
printf '%s\n' "$folder"
