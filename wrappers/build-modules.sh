#!/bin/sh
# Compiles gompi's Fortran modules from the sources in the prefix. `mpifort -build-modules` runs it:
#
#   build-modules COMPILER [FOLDER]
#
# Without a folder they replace those of the prefix, and the wrappers take that compiler as their default.
self=$(readlink -f -- "$0") || exit
prefix=${self%/*/*/*}
sources=$prefix/share/gompi/fortran
record=$prefix/lib/gompi/fortran-compiler
compiler=$1
folder=${2:-$prefix/include}

fail() {
	printf 'mpifort: %s\n' "$1" >&2
	exit 1
}

# As in the wrappers, the compiler is a program, whose path may hold spaces, or else several words.
fortran() (
	set -f
	if command -v -- "$compiler" >/dev/null; then "$compiler" "$@"; else $compiler "$@"; fi
)

# Compiles the source $1 after those that it uses.
compile() (
	name=${1##*/}
	name=${name%.*}
	[ -e "$1" ] && [ ! -e "$name.begun" ] || exit 0
	: >"$name.begun"
	for used in $(tr A-Z a-z <"$1" | sed -n 's/^ *use[ :][ :]*\([a-z0-9_]*\).*/\1/p' | sort -u); do
		compile "$sources/$used.f90" && compile "$sources/$used.F90" || exit
	done
	fortran -c "$1" || fail "'$compiler' could not compile $1"
)

case $compiler in
/*) ;;
*/*) [ ! -e "$compiler" ] || compiler=$PWD/$compiler ;;
esac
case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
mkdir -p -- "$folder" 2>/dev/null && [ -w "$folder" ] ||
	fail "cannot write to $folder; run this as its owner, or run 'mpifort -build-modules=FOLDER' and compile with -IFOLDER"

work=$(mktemp -d) || exit
trap 'rm -rf -- "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd -- "$work" || exit
for source in "$sources"/*.[fF]90; do
	compile "$source" || exit
done
for module in *.mod; do
	[ ! -e "$module" ] || install -m 644 -- "$module" "$folder/$module" || exit
done
if [ -z "${2-}" ]; then
	printf '%s\n%s\n' "$compiler" "$(fortran --version 2>/dev/null | grep -m 1 .)" >record
	install -m 644 -- record "$record"
fi
