package main

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// library is one that a program needs.
type library struct {
	name string
	path string   // where the loader would find it, or ""
	by   *library // nil if the program names it itself
	// rpath is the DT_RPATH of all that have led to it, which holds for its own needs too.
	rpath []string
}

func (l *library) String() string {
	if l.by != nil {
		return l.name + " through " + l.by.name
	}
	return l.name
}

// librariesOf follows the search that ld.so(8) describes, breadth first.
func (p *patient) librariesOf(path string, program *elf.File) (all []*library) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	// The cache's format varies, but always has the paths as C strings.
	cache := strings.Split(p.read("/etc/ld.so.cache"), "\x00")
	fromEnvironment := searchList([]string{strings.ReplaceAll(p.getenv("LD_LIBRARY_PATH"), ";", ":")}, path)
	visit := func(file *elf.File, at string, by *library, rpath []string) {
		entries := func(tag elf.DynTag) []string {
			values, _ := file.DynString(tag) // a static program has none
			return values
		}
		folders := slices.Concat(fromEnvironment, searchList(entries(elf.DT_RUNPATH), at))
		if entries(elf.DT_RUNPATH) == nil {
			rpath = slices.Concat(searchList(entries(elf.DT_RPATH), at), rpath)
			folders = slices.Concat(rpath, folders)
		}
		for _, name := range entries(elf.DT_NEEDED) {
			if !slices.ContainsFunc(all, func(l *library) bool { return l.name == name }) {
				all = append(all, &library{name, findLibrary(name, folders, cache, program), by, rpath})
			}
		}
	}
	visit(program, path, nil, nil)
	for i := 0; i < len(all); i++ {
		if l := all[i]; l.path != "" && !familyOf(l.name).standsIn() {
			if file, err := elf.Open(l.path); err == nil {
				visit(file, l.path, l, l.rpath)
				_ = file.Close() // it was only read
			}
		}
	}
	return all
}

func searchList(lists []string, owner string) (folders []string) {
	origin := filepath.Dir(owner)
	for _, list := range lists {
		folders = append(folders, filepath.SplitList(strings.NewReplacer("${ORIGIN}", origin, "$ORIGIN", origin).Replace(list))...)
	}
	return folders
}

func findLibrary(name string, folders, cache []string, program *elf.File) string {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		within := func(folders ...string) (files []string) {
			for _, folder := range folders {
				files = append(files, filepath.Join(folder, name))
			}
			return files
		}
		cached := slices.DeleteFunc(slices.Clone(cache), func(entry string) bool { return !strings.HasSuffix(entry, "/"+name) })
		multiarch, _ := filepath.Glob("/usr/lib/*-linux-gnu") // the pattern is valid
		candidates = slices.Concat(within(folders...), cached, within(multiarch...), within("/lib64", "/usr/lib64", "/lib", "/usr/lib"))
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if file, err := elf.Open(candidate); err == nil {
			_ = file.Close() // only its header was needed
			if file.Machine == program.Machine && file.Class == program.Class {
				return candidate
			}
		}
	}
	return ""
}
