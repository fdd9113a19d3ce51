#!/bin/sh
# Prints the folder that holds the guests' kernel and first file system, and makes them the first time.
# Debian's packages are only unpacked: installing a kernel would change how this machine boots.
set -eu

modules="virtio_pci virtio_console virtio_net 9pnet_virtio 9p overlay crc32_generic dummy ib_uverbs rdma_rxe"
folder=${XDG_CACHE_HOME:-$HOME/.cache}/gompi/guest-kernel-$(cksum <"$0" | cut -d ' ' -f 1)

download() {
	image=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
	[ -n "$image" ] && apt-get -qq -o APT::Sandbox::User=root download "$image" busybox-static >&2
}

if [ ! -d "$folder" ]; then
	echo "Unpacking Debian's kernel into $folder" >&2
	mkdir -p "${folder%/*}"
	work=$(mktemp -d "$folder.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	download 2>/dev/null || { apt-get -qq update >&2 || true; download; }
	mkdir -p root/usr/lib root/usr/bin first/bin first/modules result
	ln -s usr/lib usr/bin root
	for package in *.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C root
	done
	cp root/boot/vmlinuz-* result/vmlinuz
	cp root/bin/busybox first/bin

	# add MODULE lists it after those that it depends on.
	add() (
		name=$(printf %s "$1" | tr _- '??')
		file=$(find root/lib/modules/ -name "$name.ko" -o -name "$name.ko.xz")
		[ -n "$file" ] && [ ! -e "first/modules/$1" ] || exit 0 # it is built in, or listed
		case $file in
		*.xz) root/bin/busybox xzcat "$file" ;;
		*) cat "$file" ;;
		esac >"first/modules/$1"
		for other in $(tr '\0' '\n' <"first/modules/$1" | sed -n 's/^depends=//p' | tr ,- ' _'); do add "$other"; done
		echo "$1" >>first/modules/order
	)
	for module in $modules; do add "$module"; done
	(cd first && find . | bin/busybox cpio -o -H newc 2>/dev/null) >result/initrd
	cp root/bin/busybox result
	mv -T result "$folder" || [ -d "$folder" ]
fi
printf '%s\n' "$folder"
