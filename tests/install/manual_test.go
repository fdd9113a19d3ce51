package install

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// complete returns what bash offers at the end of a line.
func complete(t *testing.T, line string) []string {
	t.Helper()
	command := strings.Fields(line)[0]
	return strings.Fields(run(t, "bash", "-c", `. "$0" || exit
		COMP_LINE=$2 COMP_POINT=${#2}
		function=$(complete -p "$1") && function=${function#*-F } && ${function% *}
		printf '%s\n' "${COMPREPLY[@]}"`, rig.Prefix(t)+"/share/bash-completion/completions/"+command, command, line))
}

func TestPagesAndCompletionHaveWhatTheHelpHas(t *testing.T) {
	option := `(?m)(?:^  |, )(--?[A-Za-z][-A-Za-z0-9+:]*)`
	for _, c := range []struct{ command, help, pattern, typed string }{
		{"mpiexec", "--help", option, "-"},
		{"mpirun", "--help", option, "-"},
		{"mpicc", "-help", option, "-"},
		{"mpic++", "-help", option, "-"},
		{"mpifort", "-help", option, "-"},
		{"gompi", "help", `(?m)^  gompi (\S+)`, ""},
		{"gompi", "info", `(?m)^(GOMPI_\w+)=`, "none"},
	} {
		page := rig.Run(t, rig.Job{Program: "groff", Args: []string{
			"-man", "-ww", "-Tascii", "-P-cbou", rig.Prefix(t) + "/share/man/man1/" + c.command + ".1",
		}})
		if page.Code != 0 || page.Stderr != "" {
			t.Fatalf("the page of %s: %v", c.command, page)
		}
		offers := complete(t, c.command+" "+c.typed)
		names := regexp.MustCompile(c.pattern).FindAllStringSubmatch(run(t, rig.Prefix(t)+"/bin/"+c.command, c.help), -1)
		if len(names) < 5 {
			t.Errorf("%s %s names only %q", c.command, c.help, names)
		}
		for _, name := range names {
			if !regexp.MustCompile(`\s` + regexp.QuoteMeta(name[1]) + `[\s,=[]`).MatchString(page.Stdout) {
				t.Errorf("the page of %s lacks %s", c.command, name[1])
			}
			if c.typed != "none" && !slices.Contains(offers, name[1]) && !slices.Contains(offers, name[1]+"=") {
				t.Errorf("the completion of %s lacks %s", c.command, name[1])
			}
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"mpiexec -prep":                     "-prepend-rank -prepend-pattern",
		"mpiexec --launcher s":              "ssh slurm",
		"mpiexec -usize ":                   "SYSTEM INFINITE",
		"mpiexec -hosts a:2,b:2 -pp":        "-ppn",
		"mpiexec -genv A -pp":               "",
		"mpiexec -genv A=1 -pp":             "-ppn",
		"mpiexec -n 2 ./solver -pp":         "",
		"mpiexec -n 2 ./solver -n 3 : -wdi": "-wdir",
		"mpiexec -n 2 readel":               "readelf",
		"gompi ib ":                         "test",
	} {
		if got := strings.Join(slices.Compact(complete(t, line)), " "); got != want {
			t.Errorf("%q is completed with %q; want %q", line, got, want)
		}
	}
}
