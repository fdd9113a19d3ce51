package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
)

const largestFile = 16 << 20

// eachLine calls visit with the words of every line that has any, and adds the
// line's number to an error. A backslash at the end of a line joins the next to it.
func eachLine(path string, split func(line string) ([]string, error), visit func(words []string) error) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	var words []string
	lines := strings.Split(text+"\n", "\n")
	for i, line := range lines {
		more, err := split(line)
		words = append(words, more...)
		if len(more) > 0 && more[len(more)-1] == `\` {
			words = words[:len(words)-1]
			continue
		}
		if err == nil && len(words) > 0 {
			err = visit(words)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
		words = nil
	}
	return nil
}

// readText returns a file without its byte order mark, and with plain newlines.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, largestFile+1))
		_ = file.Close() // it was only read
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failure.Err
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if strings.Contains(text, "\x00") {
		return "", errors.New("it is not plain text; if it is UTF-16, save it as UTF-8")
	}
	if len(data) > largestFile {
		return "", fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

// splitWords splits at white space outside quotes. A word that starts with #
// begins a comment. Nothing is expanded.
func splitWords(line string) (words []string, err error) {
	var word []byte
	var quote rune
	inWord := false
	for len(line) > 0 {
		c, size := utf8.DecodeRuneInString(line)
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && unicode.IsSpace(c):
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = nil, false
		case quote == 0 && c == '#' && !inWord:
			return words, nil
		case quote == 0 && (c == '"' || c == '\''):
			quote, inWord = c, true
		default:
			word, inWord = append(word, line[:size]...), true
		}
		line = line[size:]
	}
	if quote != 0 {
		return nil, fmt.Errorf("the quote %c is not closed", quote)
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}
