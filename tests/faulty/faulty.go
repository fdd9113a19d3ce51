// Package faulty reads the programs in its testdata folder, each of which has a fault and
// says what gompi must report of it. docs/testing.md describes their directives.
package faulty

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// Program is one of them.
type Program struct {
	path       string
	directives map[string][]string
}

var (
	directive = regexp.MustCompile(`(?m)^(?://|!) (ranks|mpiexec|flags|env|code|want|never): (.*)$`)
	marker    = regexp.MustCompile(`(?://|!) ({\w+})$`)
)

// All returns every program.
func All(t *testing.T) (all []Program) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(rig.Root(), "tests", "faulty", "testdata", "*.[cf]*"))
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var places []string
		for i, line := range strings.Split(string(source), "\n") {
			if m := marker.FindStringSubmatch(line); m != nil {
				places = append(places, m[1], fmt.Sprintf("%s:%d", filepath.Base(path), i+1))
			}
		}
		p := Program{path, map[string][]string{}}
		for _, m := range directive.FindAllStringSubmatch(string(source), -1) {
			p.directives[m[1]] = append(p.directives[m[1]], strings.NewReplacer(places...).Replace(m[2]))
		}
		if len(p.directives["want"]) == 0 || len(places) == 0 {
			t.Fatalf("%s must want a text, and mark a line", path)
		}
		all = append(all, p)
	}
	if len(all) == 0 {
		t.Fatal("there are no faulty programs")
	}
	return all
}

// Name is that of the source file.
func (p Program) Name() string { return filepath.Base(p.path) }

func (p Program) words(name string) []string {
	return strings.Fields(strings.Join(p.directives[name], " "))
}

// number returns -1 if the directive is missing.
func (p Program) number(name string) int {
	if n, err := strconv.Atoi(strings.Join(p.words(name), "")); err == nil {
		return n
	}
	return -1
}

// Job builds the program with debugging information, and returns its job on one host.
func (p Program) Job(t *testing.T) rig.Job {
	t.Helper()
	compile := rig.CompileFortran
	if filepath.Ext(p.path) == ".c" {
		compile = rig.CompileC
	}
	return rig.Job{
		Program: compile(t, p.path, append([]string{"-g"}, p.words("flags")...)...),
		Ranks:   max(p.number("ranks"), 2), Flags: slices.Clip(p.words("mpiexec")), Env: p.words("env"), Dir: t.TempDir(),
	}
}

// Check judges a run.
func (p Program) Check(t *testing.T, result rig.Result) {
	t.Helper()
	if code := p.number("code"); result.Code != code && (code >= 0 || result.Code == 0) {
		t.Errorf("wrong exit code: %v", result)
	}
	lines := strings.Split(result.Stderr, "\n")
	says := func(texts string) bool {
		return slices.ContainsFunc(lines, func(line string) bool {
			return !slices.ContainsFunc(strings.Split(texts, "; "), func(text string) bool {
				// The line 12 is not the line 123.
				return !regexp.MustCompile(regexp.QuoteMeta(text) + `(\D|$)`).MatchString(line)
			})
		})
	}
	for _, texts := range p.directives["want"] {
		if !says(texts) {
			t.Errorf("no line has %q: %v", texts, result)
		}
	}
	for _, texts := range p.directives["never"] {
		if says(texts) {
			t.Errorf("a line has %q: %v", texts, result)
		}
	}
}
