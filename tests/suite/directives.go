package suite

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// directives is what a program's comments say about how to build and run it.
type directives struct {
	ranks      []int
	flags      []string   // for every build
	builds     [][]string // the flags of each further build
	envs       [][]string // the variables of each further run
	failures   []failure
	repeats    []Run // on other channels and across hosts
	onlyFails  bool
	alone      bool
	noCoverage bool
	noPeers    bool
	mpichABI   bool
	oneHost    bool // its ranks must share a host
	shm        bool // and talk through shared memory
}

// failure is a run that must end the job.
type failure struct {
	argument string
	code     int      // 0 for any but 0
	texts    []string // all in one line of stderr
	mpiexec  bool     // it is gompi's mpiexec that notices and reports it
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
	case name == "fails" || name == "mpiexec":
		f, err := parseFailure(value)
		f.mpiexec = name == "mpiexec"
		d.failures = append(d.failures, f)
		return err
	case name == "repeat" && value == "no":
		d.repeats = []Run{}
	case name == "repeat" && len(words) > 0:
		words, mpiexec := cutLast(words, "mpiexec")
		n, err := strconv.ParseUint(words[0], 10, 16)
		d.repeats = append(d.repeats, Run{Ranks: int(n), Env: words[1:], mpiexec: mpiexec})
		return err
	case name == "passes" && value == "no":
		d.onlyFails = true
	case name == "alone" && value == "yes":
		d.alone = true
	case name == "coverage" && value == "no":
		d.noCoverage = true
	case name == "peers" && value == "no":
		d.noPeers = true
	case name == "needs" && value == "one host":
		d.oneHost = true
	case name == "needs" && value == "MPICH's ABI":
		d.mpichABI = true
	case name == "needs" && value == "shm":
		d.oneHost, d.shm = true, true
	default:
		return errors.New("not one of those in docs/testing.md")
	}
	return nil
}

// cutLast removes the last of several words if it is the one given.
func cutLast(words []string, word string) ([]string, bool) {
	if last := len(words) - 1; last > 0 && words[last] == word {
		return words[:last], true
	}
	return words, false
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
