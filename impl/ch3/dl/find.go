// Package dl runs channels that are written in C against
// include/gompi_channel.h and loaded by name. Go calls C and never the reverse,
// and checks whatever comes back.
package dl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gompi/impl/param"
)

const filePrefix, fileSuffix = "libgompi-ch3-", ".so"

// BuiltIn lists the names that GOMPI_CHANNEL understands without a file.
func BuiltIn() []string { return []string{"auto", "shm", "tcp", "ib"} }

func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && strings.Trim(name, allowed) == ""
}

// searchPath leaves out empty entries, which a shell would take for the working folder.
func searchPath(setting, install string) []string {
	return slices.DeleteFunc(append(strings.Split(setting, ":"), install), func(folder string) bool { return folder == "" })
}

// find returns the absolute path of a channel's file.
func find(name string, folders []string) (string, error) {
	if !isName(name) {
		return "", fmt.Errorf("%q is not a channel's name, which has only letters, digits, - and _: "+
			"for FOLDER/%sNAME%s, give NAME and put FOLDER in GOMPI_CHANNEL_PATH", name, filePrefix, fileSuffix)
	}
	file := filePrefix + name + fileSuffix
	var searched []string
	for _, folder := range folders {
		path := filepath.Join(folder, file)
		_, err := os.Lstat(path)
		if err == nil {
			return filepath.Abs(path)
		}
		if _, missing := os.Stat(folder); errors.Is(missing, fs.ErrNotExist) {
			folder += " (no such folder)"
		} else if !errors.Is(err, fs.ErrNotExist) {
			folder += fmt.Sprintf(" (%v)", errors.Unwrap(err))
		}
		searched = append(searched, folder)
	}
	names := append(BuiltIn(), namesIn(folders)...)
	return "", fmt.Errorf("there is no channel %q: %s is not in %s. The channels are %s; the nearest is %q. "+
		"GOMPI_CHANNEL_PATH adds folders", name, file, strings.Join(searched, ", "), strings.Join(names, ", "), param.Nearest(name, names))
}

func namesIn(folders []string) (names []string) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // find names the folders that cannot be searched
		for _, entry := range entries {
			rest, begins := strings.CutPrefix(entry.Name(), filePrefix)
			if name, ends := strings.CutSuffix(rest, fileSuffix); begins && ends && isName(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// installFolder returns the lib folder beside the file that holds the given code: libgompi.so
// or a command. The kernel's name for that file holds across links and chdir; the loader's does not.
func installFolder(code uintptr) string {
	maps, _ := os.ReadFile("/proc/self/maps") // without it only GOMPI_CHANNEL_PATH is searched
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		_, err := fmt.Sscanf(line, "%x-%x", &start, &end)
		slash := strings.IndexByte(line, '/')
		if err != nil || code < start || code >= end || slash < 0 {
			continue
		}
		folder, file := filepath.Split(line[slash:])
		if strings.HasPrefix(file, "libgompi.so") {
			return filepath.Clean(folder)
		}
		return filepath.Join(folder, "..", "lib")
	}
	return ""
}
