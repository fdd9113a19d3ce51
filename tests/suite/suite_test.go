package suite

import (
	"reflect"
	"testing"

	"gompi/tests/rig"
)

func TestDirectives(t *testing.T) {
	for source, want := range map[string]directives{
		"int main;\n// ranks: 9\n": {ranks: []int{2}},
		"// Prose: ignored.\n// ranks: 0 5\n// env: A=1 B=2\n// env: C=3\n// alone: yes\n": {
			ranks: []int{0, 5}, envs: [][]string{{"A=1", "B=2"}, {"C=3"}}, alone: true},
		"/* build: -DX */\n/* fails: stop 7: a b; c\n * peers: no */\n": {
			ranks: []int{2}, builds: [][]string{{"-DX"}}, failures: []failure{{"stop", 7, []string{"a b", "c"}, false}}, noPeers: true},
		"// needs: shm\n// mpiexec: quit: a\n": {
			ranks: []int{2}, failures: []failure{{"quit", 0, []string{"a"}, true}}, oneHost: true, shm: true},
		"// repeat: 3 A=1 mpiexec\n":                          {ranks: []int{2}, repeats: []Run{{Ranks: 3, Env: []string{"A=1"}, mpiexec: true}}},
		"C     ranks: 3\nC\n! flags: -w -O\n! coverage: no\n": {ranks: []int{3}, flags: []string{"-w", "-O"}, noCoverage: true},
	} {
		if got, err := parseDirectives(source); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v; want %+v", source, got, err, want)
		}
	}
	for _, source := range []string{"// rank: 2", "// ranks: two", "// ranks: -1", "// fails: stop", "// fails: stop x: y", "// alone: 1", "// needs: tcp", "// repeat: mpiexec"} {
		if _, err := parseDirectives(source); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}

func TestJudge(t *testing.T) {
	const both = "passed 3 checks\npassed 0 checks\n"
	passes := Run{Ranks: 2}
	fails := Run{Ranks: 2, failure: &failure{texts: []string{"MPI_Send", "dest"}}}
	aborts := Run{Ranks: 2, failure: &failure{code: 7, texts: []string{"MPI_Abort"}}}
	for _, c := range []struct {
		run    Run
		result rig.Result
		good   bool
	}{
		{passes, rig.Result{Stdout: both}, true},
		{passes, rig.Result{Stdout: both, Code: 1}, false},
		{passes, rig.Result{Stdout: both, Stderr: "warning\n"}, false},
		{passes, rig.Result{Stdout: "passed 3 checks\n"}, false},
		{passes, rig.Result{Stdout: "passed 0 checks\npassed 0 checks\n"}, false},
		{fails, rig.Result{Stderr: "first\nMPI_Send: dest\n", Code: 6}, true},
		{fails, rig.Result{Stderr: "MPI_Send: dest\n"}, false},
		{fails, rig.Result{Stderr: "MPI_Send: tag\ndest\n", Code: 6}, false},
		{fails, rig.Result{Stderr: "MPI_Send: dest\ngoroutine 1 [running]:\n", Code: 2}, false},
		{aborts, rig.Result{Stderr: "MPI_Abort\n", Code: 7}, true},
		{aborts, rig.Result{Stderr: "MPI_Abort\n", Code: 1}, false},
	} {
		if err := c.run.Judge(c.result); (err == nil) != c.good {
			t.Errorf("%v\nwas judged %v, want good = %v", c.result, err, c.good)
		}
	}
}
