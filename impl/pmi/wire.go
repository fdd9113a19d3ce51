package pmi

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxLine bounds a line that either side accepts, with its newline.
const MaxLine = 4096

// Message is one line of the PMI-1.1 wire protocol: "cmd=NAME key=value ...".
type Message struct {
	Command string
	Fields  []Field
}

// Field is one key=value word of a message.
type Field struct{ Key, Value string }

// NewMessage builds a message from alternating keys and values.
func NewMessage(command string, pairs ...string) Message {
	m := Message{Command: command}
	for i := 0; i+1 < len(pairs); i += 2 {
		m.Fields = append(m.Fields, Field{pairs[i], pairs[i+1]})
	}
	return m
}

// Parse reads one line, with or without its newline. Launchers and ranks put
// bare prose in their complaints, so a word without a key continues the value
// before it.
func Parse(line string) (Message, error) {
	line = strings.TrimSuffix(line, "\n")
	if len(line) >= MaxLine || strings.ContainsAny(line, "\n\x00") {
		return Message{}, fmt.Errorf("%.60q is not one line of text under %d bytes", line, MaxLine)
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' })
	if len(words) == 0 || !strings.HasPrefix(words[0], "cmd=") || words[0] == "cmd=" {
		return Message{}, fmt.Errorf("%.60q does not start with cmd=NAME", line)
	}
	m := Message{Command: words[0][len("cmd="):]}
	for _, word := range words[1:] {
		if key, value, ok := strings.Cut(word, "="); ok && key != "" {
			m.Fields = append(m.Fields, Field{key, value})
		} else if len(m.Fields) > 0 {
			m.Fields[len(m.Fields)-1].Value += " " + word
		} else {
			return Message{}, fmt.Errorf("%.60q has a word that is not key=value", line)
		}
	}
	return m, nil
}

// Line is the message as it is sent, with its newline.
func (m Message) Line() []byte {
	line := append([]byte("cmd="), m.Command...)
	for _, f := range m.Fields {
		line = append(append(line, ' '), f.Key...)
		line = append(append(line, '='), f.Value...)
	}
	return append(line, '\n')
}

// Text returns the value of a field, or "" if it is absent.
func (m Message) Text(key string) string {
	for _, f := range m.Fields {
		if f.Key == key {
			return f.Value
		}
	}
	return ""
}

// Number returns the value of a field that must be an integer.
func (m Message) Number(key string) (int, error) {
	n, err := strconv.Atoi(m.Text(key))
	if err != nil {
		return 0, fmt.Errorf("%s in cmd=%.40s is %.40q, not a number", key, m.Command, m.Text(key))
	}
	return n, nil
}

// Escape writes as %XX every byte that some launcher might give a meaning.
func Escape(text string) string {
	const hex = "0123456789ABCDEF"
	out := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-_.:/@", c) >= 0 {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(out)
}

// Unescape undoes Escape. A percent sign that starts no escape stands for itself.
func Unescape(text string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c = byte(n)
				i += 2
			}
		}
		out = append(out, c)
	}
	return string(out)
}
