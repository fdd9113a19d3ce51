package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// findDebugFile looks where gdb does for the debugging information that was split
// off a module. It returns "" unless it finds a file from the same build.
func findDebugFile(path string, file *elf.File, root string) (found string) {
	id := buildID(file)
	var candidates []string
	if len(id) > 2 {
		candidates = append(candidates, filepath.Join(root, ".build-id", id[:2], id[2:]+".debug"))
	}
	link := contents(file.Section(".gnu_debuglink"))
	name, rest, _ := bytes.Cut(link, []byte{0})
	linked := len(name) > 0 && len(rest) >= crc32.Size
	if dir := filepath.Dir(path); linked {
		for _, folder := range []string{dir, filepath.Join(dir, ".debug"), filepath.Join(root, dir)} {
			candidates = append(candidates, filepath.Join(folder, string(name)))
		}
	}
	for _, candidate := range candidates {
		withELF(candidate, func(separate *elf.File, raw *os.File) {
			if candidate == path || buildID(separate) != id {
				return
			}
			if id != "" || checksum(raw) == file.ByteOrder.Uint32(rest[len(rest)-crc32.Size:]) {
				found = candidate
			}
		})
		if found != "" {
			break
		}
	}
	return found
}

func buildID(file *elf.File) string {
	const header = 16 // two lengths, a type and "GNU"
	note := contents(file.Section(".note.gnu.build-id"))
	return hex.EncodeToString(note[min(header, len(note)):])
}

func checksum(file io.Reader) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.Copy(sum, file) // the sum of a part will not match
	return sum.Sum32()
}

// contents unpacks a section, and is empty for one that is missing or damaged.
func contents(section *elf.Section) []byte {
	if section == nil {
		return nil
	}
	data, err := section.Data()
	if err != nil {
		return nil
	}
	return data
}
