package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"gompi/impl/cores"
	"gompi/launch"
)

func TestFlags(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "one rank by default", command: `$M echo a`, stdout: "a\n"},
		{name: "spellings", command: `$M -np 2 echo a : --n=1 -- echo b : -c 1 echo c`, stdout: "a\na\nb\nc\n"},
		{name: "arguments as typed", command: `$M printf '[%s]' -n '' 'a  b' '$x*' --help`, stdout: "[-n][][a  b][$x*][--help]"},
		{name: "place in the job", command: `$M -usize 9 -n 2 rank init trade finalize : rank init trade finalize`,
			stdout: "0 3 3 0 9 from 1\n1 3 3 0 9 from 2\n2 3 3 1 9 from 0\n"},
		{name: "system universe", command: `$M -usize SYSTEM -hosts localhost:5 -n 1 rank init trade finalize`, stdout: "0 1 1 0 5 from 0\n"},
		{name: "initial error handler", command: `$M -initial-errhandler mpi_errors_return printenv GOMPI_INITIAL_ERRHANDLER`,
			stdout: "mpi_errors_return\n"},
		{name: "variables", command: `$M -genv A 'x y' -x B=2 -env A=3 printenv A B : printenv A`, stdout: "2\n3\nx y\n"},
		{name: "variable lists", command: `A=a B=b C=c $M -genvlist A -x C sh -c 'echo 0$A$B$C' : -envall sh -c 'echo 1$A$B$C' : ` +
			`-envlist B sh -c 'echo 2$A$B$C' : -envnone sh -c 'echo 3$A$B$C'`, stdout: "0ac\n1abc\n2bc\n3c\n"},
		{name: "outer launcher", command: `PMI_PORT=x PMIX_RANK=4 PMI_RANK=4 $M sh -c 'echo $PMI_PORT$PMIX_RANK$PMI_RANK'`, stdout: "0\n"},
		{name: "host cores", command: `$M printenv GOMPI_HOST_CORES`, stdout: fmt.Sprintln(cores.Usable())},
		{name: "working folder", command: `mkdir d; echo in > d/f; cp /bin/cat c; $M -wdir d ./c f : c d/f`, stdout: "in\nin\n"},
		{name: "search path", command: `mkdir d; echo 'echo found $1' > d/s; chmod +x d/s; $M -path d s it`, stdout: "found it\n"},
		{name: "ranks per host", command: `$M -ppn 2 echo a; $M -map-by ppr:2:node echo b`, stdout: "a\na\nb\nb\n"},
		{name: "this host", command: `$M -H "localhost:2,127.0.0.1,::1,$(uname -n)" echo a`, stdout: "a\na\na\na\na\n"},
		{name: "host file", command: `printf '\xef\xbb\xbflocalhost:2#x\r\n\r\n# it\x27s\r\n\tLOCALHOST\tslots = 2 max_slots=4' > h; $M -f h echo a`,
			stdout: "a\na\na\na\n"},
		{name: "config file", command: `printf '\xef\xbb\xbf# c\r\n-genv A 1\r\n-n 2\techo "a  #b" # c\r\n\r\n-n 1 \\\r\n printenv A\r\n' > c; $M -configfile c`,
			stdout: "1\na  #b\na  #b\n"},
		{name: "without effect", command: `$M --oversubscribe --allow-run-as-root -launcher fork -iface lo --mca a b -genvall echo a`, stdout: "a\n"},
		{name: "version and help", command: `$M --version | grep -c gompi; $M --help | grep -c -e -prepend-rank`, stdout: "1\n1\n"},
		{name: "mistyped setting", command: `GOMPI_HOST_CORE=1 $M -n 2 printenv GOMPI_WARN_UNKNOWN : true`, stdout: "0\n0\n", complaint: "GOMPI_HOST_CORES"},
	})
}

func TestBadInput(t *testing.T) {
	refused := func(command string, code int, complaint string) scenario {
		return scenario{name: complaint, command: command, code: code, complaint: complaint}
	}
	runScenarios(t, []scenario{
		refused(`$M -n 2`, 2, "no program to run"),
		refused(`$M : echo`, 2, `no program before ":"`),
		refused(`$M -n`, 2, "-n must be followed by N"),
		refused(`$M -n 0 echo`, 2, `-n "0": it must be a whole number`),
		refused(`$M -n4 echo`, 2, "did you mean -n 4?"),
		refused(`$M --tiemout 3 echo`, 2, "did you mean --timeout?"),
		refused(`$M -bind-to cores echo`, 2, "did you mean core?"),
		refused(`$M -bind-to user:9999 echo`, 1, "cannot bind to CPU 9999"),
		refused(`MPIEXEC_TIMEOUT=soon $M echo`, 2, `MPIEXEC_TIMEOUT is "soon"`),
		refused(`$M -genv GOMPI_HOST_CORES many -n 3 echo`, 2, `GOMPI_HOST_CORES="many"`),
		refused(`printf 'localhost\r\n\r\nlocalhost:x\r\n' > h; $M -f h echo`, 2, "line 3: the slot count"),
		refused(`echo '# none' > h; $M -f h echo`, 2, "names no host"),
		refused(`printf 'echo\n-nq 2 echo\n' > c; $M -configfile c`, 2, "line 2: unknown option"),
		refused(`echo '-configfile c' > c; $M -configfile c`, 2, "cannot name another"),
		refused(`$M echo started : -n 3 missing`, 127, `"missing": not found`),
		refused(`$M -n 3 ./missing`, 127, "no such file"),
		refused(`touch f; $M -n 3 ./f`, 126, "is not executable"),
		refused(`$M -n 3 /`, 126, "is a directory"),
		refused(`printf '\0\1' > f; chmod +x f; $M -n 3 ./f`, 126, "kind of machine"),
		refused(`printf '#!/bin/sh\r\n' > f; chmod +x f; $M -n 3 ./f`, 127, "Windows line endings"),
		refused(`printf '#!/no/sh\n' > f; chmod +x f; $M -n 3 ./f`, 127, `interpreter "/no/sh"`),
		refused(`$M -wdir none echo`, 1, "as the working folder"),
		refused(`$M -outfile-pattern none/%r echo`, 1, `output file "none/0"`),
		refused(`ulimit -n 100; $M -n 50 echo`, 1, "raise `ulimit -Hn`"),
		refused(`mpiexec echo`, 1, "or pass --no-drop-in"), // the test binary is in no installation
	})
}

func TestPlacementFlags(t *testing.T) {
	for line, want := range map[string]launch.Placement{
		"-bind-to none -map-by core:PE=2":    {Binding: launch.BindNone, Width: 2},
		"--bind-to core:overload-allowed":    {Binding: launch.BindObjects, Level: cores.Core},
		"-bind-to hwthread:2 -map-by socket": {Binding: launch.BindObjects, Level: cores.Thread, Width: 2, MapBy: cores.Socket},
		"--map-by ppr:2:package:PE=4":        {Binding: launch.BindObjects, Level: cores.Core, Width: 4, MapBy: cores.Socket, MapBlock: 2},
		"--map-by :OVERSUBSCRIBE":            {},
		"-bind-to user:0+2,4-5":              {Binding: launch.BindLists, Lists: [][]int{{0, 2}, {4, 5}}},
	} {
		r, err := parse(append(strings.Fields(line), "program"))
		if err != nil || !reflect.DeepEqual(r.Placement, want) {
			t.Errorf("%s: got %+v, %v; want %+v", line, r, err, want)
		}
	}
}

func TestManualNamesEveryFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/mpiexec.md")
	must(err)
	for _, f := range flags() {
		for name := range strings.FieldsSeq(f.names) {
			if !strings.Contains(string(manual), "`"+name+"`") && !strings.Contains(string(manual), "`"+name+" ") {
				t.Errorf("docs/mpiexec.md lacks %s", name)
			}
		}
	}
}
