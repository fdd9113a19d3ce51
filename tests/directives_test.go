package tests

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// directives is what a program's comments say about how to build and run it.
type directives struct {
	ranks      []int
	flags      []string   // for every build
	builds     [][]string // the flags of each further build
	envs       [][]string // the variables of each further run
	failures   []failure
	onlyFails  bool
	alone      bool
	noCoverage bool
	noPeers    bool
}

// failure is a run that must end the job.
type failure struct {
	argument string
	code     int      // 0 for any but 0
	texts    []string // all in one line of stderr
}

// A directive is a comment line, in C or either form of Fortran, that starts with a lower-case word and a colon.
var (
	commentLine   = regexp.MustCompile(`^(?:\s*(?://|/\*|\*|!)|[cC](?:\s|$))\s*(.*?)\s*(?:\*/)?$`)
	directiveLine = regexp.MustCompile(`^([a-z]+):\s+(.*)$`)
)

// parseDirectives reads the comment that opens a source file.
func parseDirectives(source string) (directives, error) {
	d := directives{ranks: []int{2}}
	for line := range strings.Lines(source) {
		comment := commentLine.FindStringSubmatch(strings.TrimRight(line, "\n"))
		if comment == nil {
			break
		}
		if m := directiveLine.FindStringSubmatch(comment[1]); m != nil {
			if err := d.set(m[1], m[2]); err != nil {
				return d, fmt.Errorf("directive %q: %w", comment[1], err)
			}
		}
	}
	return d, nil
}

func (d *directives) set(name, value string) error {
	words := strings.Fields(value)
	switch {
	case name == "ranks":
		d.ranks = nil
		for _, word := range words {
			n, err := strconv.ParseUint(word, 10, 16)
			if err != nil {
				return err
			}
			d.ranks = append(d.ranks, int(n))
		}
	case name == "flags":
		d.flags = append(d.flags, words...)
	case name == "build":
		d.builds = append(d.builds, words)
	case name == "env":
		d.envs = append(d.envs, words)
	case name == "fails":
		f, err := parseFailure(value)
		d.failures = append(d.failures, f)
		return err
	case name == "passes" && value == "no":
		d.onlyFails = true
	case name == "alone" && value == "yes":
		d.alone = true
	case name == "coverage" && value == "no":
		d.noCoverage = true
	case name == "peers" && value == "no":
		d.noPeers = true
	default:
		return errors.New("not one of those in docs/testing.md")
	}
	return nil
}

func parseFailure(value string) (f failure, err error) {
	head, texts, found := strings.Cut(value, ": ")
	if !found {
		return f, errors.New("want ARGUMENT [CODE]: TEXT; TEXT")
	}
	f.texts = strings.Split(texts, "; ")
	var code string
	if f.argument, code, found = strings.Cut(head, " "); found {
		f.code, err = strconv.Atoi(code)
	}
	return f, err
}

func TestDirectives(t *testing.T) {
	for source, want := range map[string]directives{
		"int main;\n// ranks: 9\n": {ranks: []int{2}},
		"// Prose: ignored.\n// ranks: 0 5\n// env: A=1 B=2\n// env: C=3\n// alone: yes\n": {
			ranks: []int{0, 5}, envs: [][]string{{"A=1", "B=2"}, {"C=3"}}, alone: true},
		"/* build: -DX */\n/* fails: stop 7: a b; c\n * peers: no */\n": {
			ranks: []int{2}, builds: [][]string{{"-DX"}}, failures: []failure{{"stop", 7, []string{"a b", "c"}}}, noPeers: true},
		"C     ranks: 3\nC\n! flags: -w -O\n! coverage: no\n": {ranks: []int{3}, flags: []string{"-w", "-O"}, noCoverage: true},
	} {
		if got, err := parseDirectives(source); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v; want %+v", source, got, err, want)
		}
	}
	for _, source := range []string{"// rank: 2", "// ranks: two", "// ranks: -1", "// fails: stop", "// fails: stop x: y", "// alone: 1"} {
		if _, err := parseDirectives(source); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}
