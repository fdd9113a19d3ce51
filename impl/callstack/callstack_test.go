package callstack

import (
	"debug/elf"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestAnyPathSurvivesEncoding(t *testing.T) {
	frames := []Frame{{"/a b/%41+0x1\n\xff/é", 0x1a2b}, {"", 0}, {"/lib/libc.so.6", 1<<64 - 1}}
	text := Encode(frames)
	if got := Decode(text); !slices.Equal(got, frames) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		t.Errorf("%q gives %v", text, got)
	}
}

func TestDamageEndsAStack(t *testing.T) {
	for _, damaged := range []string{"b", "b+0x", "b+0xg", "b%+0x1", "b%4+0x1", "b%zz+0x1", "b+0x10000000000000000"} {
		if got := Decode("a+0x1 " + damaged + " c+0x2"); !slices.Equal(got, []Frame{{"a", 1}}) {
			t.Errorf("%q gives %v", damaged, got)
		}
	}
}

func TestOffsetsAreTheLinkers(t *testing.T) {
	stack := Stack{0, 17}
	runtime.Callers(1, stack[:1])
	frames := stack.Frames()
	self, _ := os.Executable()
	file, err := elf.Open(self)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if text := file.Section(".text"); frames[0].Module != self || frames[0].Offset-text.Addr >= text.Size || frames[1] != (Frame{"", 16}) {
		t.Errorf("got %#v, with the code of %s at %#x", frames, self, text.Addr)
	}
}
