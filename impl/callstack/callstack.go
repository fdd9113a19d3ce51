// Package callstack carries the places in a program's code from the process that
// runs it to another, which finds their source lines with package launch/symbols.
package callstack

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// Stack holds return addresses, innermost first. They mean nothing in another process.
type Stack []uintptr

// Frame is a place in a program or library, wherever that is loaded.
type Frame struct {
	// Module is the file's path, or "" for code that no file holds.
	Module string
	// Offset lies within the calling instruction, and is an address as the linker and addr2line count them.
	Offset uint64
}

// String gives the likes of "solver+0x1a2b".
func (f Frame) String() string {
	if f.Module == "" {
		return fmt.Sprintf("%#x", f.Offset)
	}
	return fmt.Sprintf("%s+%#x", Printable(filepath.Base(f.Module)), f.Offset)
}

// Printable keeps a name from breaking a line or steering a terminal.
func Printable(name string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '?'
	}, name)
}

// Encode gives one line of printable ASCII. capi/native/modules.c writes the same.
func Encode(frames []Frame) string {
	var text []byte
	for i, f := range frames {
		if i > 0 {
			text = append(text, ' ')
		}
		for _, b := range []byte(f.Module) {
			if b <= ' ' || b == '%' || b > '~' {
				text = fmt.Appendf(text, "%%%02x", b)
			} else {
				text = append(text, b)
			}
		}
		text = fmt.Appendf(text, "+%#x", f.Offset)
	}
	return string(text)
}

// Decode undoes Encode. Of a damaged text it returns the frames before the damage.
func Decode(text string) (frames []Frame) {
	for word := range strings.FieldsSeq(text) {
		at := strings.LastIndex(word, "+0x")
		if at < 0 {
			break
		}
		module, ok := unescape(word[:at])
		offset, err := strconv.ParseUint(word[at+len("+0x"):], 16, 64)
		if !ok || err != nil {
			break
		}
		frames = append(frames, Frame{module, offset})
	}
	return frames
}

func unescape(text string) (string, bool) {
	var plain []byte
	for {
		before, after, found := strings.Cut(text, "%")
		if plain = append(plain, before...); !found {
			return string(plain), true
		}
		b, err := strconv.ParseUint(after[:min(2, len(after))], 16, 8)
		if err != nil || len(after) < 2 {
			return "", false
		}
		plain, text = append(plain, byte(b)), after[2:]
	}
}
