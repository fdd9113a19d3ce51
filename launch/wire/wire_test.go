package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzRead(f *testing.F) {
	f.Add(Message{Kind: Output, Host: 1, Rank: 300, Code: 2, Text: "\xff", Data: "a\x00b"}.Append(nil))
	f.Add([]byte{0, 0, 0, 16, byte(Plan), 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		if again, err := Read(bytes.NewReader(m.Append(nil))); err != nil || again != m || m.Kind >= kinds || min(m.Host, m.Rank, m.Code) < 0 {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
	})
}

func TestNoLengthIsTrusted(t *testing.T) {
	for name, data := range map[string][]byte{
		"empty":        {0, 0, 0, 0, 0},
		"unknown kind": Message{Kind: kinds}.Append(nil),
		"too long":     Message{Kind: Put, Data: strings.Repeat("x", maxMessage)}.Append(nil),
		"huge plan":    {255, 255, 255, 255, byte(Plan)},
		"long text":    {6, 0, 0, 0, byte(Put), 0, 0, 0, 100, 0},
		"left over":    {7, 0, 0, 0, byte(Put), 0, 0, 0, 0, 0, 0},
		"negative":     Message{Kind: Put, Rank: -1}.Append(nil),
	} {
		if m, err := Read(bytes.NewReader(data)); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got kind %d, %v", name, m.Kind, err)
		}
	}
}

func FuzzReadGreeting(f *testing.F) {
	f.Add("Last login: today\r\n$ ")
	f.Add(strings.Repeat("\x00", 5000))
	f.Fuzz(func(t *testing.T, noise string) {
		words, err := ReadGreeting(bufio.NewReader(strings.NewReader(noise + Greeting("a", "b"))))
		if !strings.Contains(noise, greetingMark) && len(noise) < maxNoise/2 && (err != nil || !slices.Equal(words, []string{"a", "b"})) {
			t.Fatalf("got %q, %v", words, err)
		}
	})
}

func TestSilentLinkIsLost(t *testing.T) {
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	if err := NewLink(10*time.Millisecond).Receive(r, nil); !errors.Is(err, ErrSilent) {
		t.Error(err)
	}
}
