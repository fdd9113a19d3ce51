#!/bin/sh
# Moves an installation into the tree of a Debian package, and adds what ties it to the system:
#
#   lay-out.sh INSTALLATION ROOT VERSION ARCHITECTURE TRIPLET
set -eu
root=$2 version=$3 architecture=$4 triplet=$5
templates=$(cd -- "${0%/*}" && pwd)
prefix=/usr/lib/$triplet/gompi

mkdir -p -- "$root/DEBIAN" "$root${prefix%/*}" "$root/usr/include/$triplet" # the last is for an alternative
mv -- "$1" "$root$prefix"
cd -- "$root"

# link FILE PLACE: the file is named from the prefix, and the place from /usr.
link() {
	mkdir -p "usr/${2%/*}"
	ln -s "$(realpath -ms --relative-to="/usr/${2%/*}" "$prefix/$1")" "usr/$2"
}

# The plain names are the alternatives' to give.
for file in ".$prefix"/bin/*; do
	command=${file##*/}
	case $command in gompi) public=gompi ;; *) public=$command.gompi ;; esac
	link "bin/$command" "bin/$public"
	if [ -e ".$prefix/share/man/man1/$command.1" ]; then
		mkdir -p usr/share/man/man1
		gzip -9n <".$prefix/share/man/man1/$command.1" >"usr/share/man/man1/$public.1.gz"
	fi
	link share/bash-completion/completions/gompi "share/bash-completion/completions/$public"
done
link "share/modulefiles/gompi/$version" "share/modules/modulefiles/gompi/$version"
link lib/pkgconfig/gompi.pc "lib/$triplet/pkgconfig/gompi.pc"
# A program linked with a bare -lmpi has no rpath.
link lib/libgompi.so "lib/$triplet/libgompi.so"

# pkg-config reaches these through links, and does not follow those for ${pcfiledir}.
find ".$prefix" -name '*.pc' -type f -exec sed -i -e '/^# The prefix follows/d' -e "s|^prefix=.*|prefix=$prefix|" {} +

glibc=$(find ".$prefix" -type f -perm -u+x -exec readelf -V {} + 2>/dev/null |
	sed -n 's/.*Name: GLIBC_\([0-9.]*\) .*/\1/p' | sort -V | tail -n 1)
[ -n "$glibc" ] || { echo "Cannot tell which glibc the package needs." >&2 && exit 1; }

for file in control postinst prerm; do
	sed -e "s|@VERSION@|$version|" -e "s|@ARCHITECTURE@|$architecture|" -e "s|@TRIPLET@|$triplet|" \
		-e "s|@GLIBC@|$glibc|" -e "s|@SIZE@|$(du -sk usr | cut -f 1)|" "$templates/$file.in" >"DEBIAN/$file"
done
printf 'Maintainer: %s\n' "${DEBFULLNAME:-The gompi project}${DEBEMAIL:+ <$DEBEMAIL>}" >>DEBIAN/control
chmod 755 DEBIAN/postinst DEBIAN/prerm
echo 'activate-noawait ldconfig' >DEBIAN/triggers
# The Fortran modules may be rebuilt in place.
find usr -type f ! -name '*.mod' ! -name fortran-compiler -exec md5sum {} + | LC_ALL=C sort -k 2 >DEBIAN/md5sums
