package diagnosis_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gompi/tests/rig"
)

const (
	killedBySIGABRT = 134
	killedBySIGSEGV = 139
)

func compileWaysToFail(t *testing.T, flags ...string) string {
	t.Helper()
	return rig.CompileC(t, filepath.Join(rig.Root(), "tests", "diagnosis", "testdata", "backtraces.c"), append(flags, "-pthread")...)
}

// wantLastWords runs a job, whose whole stderr must match the pattern.
func wantLastWords(t *testing.T, job rig.Job, code int, pattern string) rig.Result {
	t.Helper()
	got := rig.Run(t, job)
	if got.Code != code || !regexp.MustCompile(`^`+pattern+`$`).MatchString(got.Stderr) {
		t.Errorf("want code %d and %q, got %v", code, pattern, got)
	}
	return got
}

const (
	crashLine  = `gompi: rank 0: crashed with SIGSEGV: bad access to address 0x0\n`
	crashLines = crashLine + `gompi: rank 0:   at backtraces.c:\d+ in crash\ngompi: rank 0:   at backtraces.c:\d+ in main\n`
	bareLines  = crashLine + `(gompi: rank 0:   at backtraces\+0x[0-9a-f]+\n){2}(.*\n)+`
)

func TestBacktraceKeepsTheEnding(t *testing.T) {
	t.Parallel()
	program := compileWaysToFail(t, "-g")
	for name, c := range map[string]struct {
		way, env string
		code     int
		stderr   string
	}{
		"without a launcher":       {"crash", "", killedBySIGSEGV, crashLines},
		"off for a crash":          {"crash", "GOMPI_BACKTRACE=0", killedBySIGSEGV, ""},
		"off for an abort":         {"abort", "GOMPI_BACKTRACE=0", 5, "gompi: rank 0: called MPI_Abort with code 5\n"},
		"damaged stack":            {"damaged", "", killedBySIGSEGV, crashLine + `.* in crash\n.* in crash_on_damaged_stack\n`},
		"abort on a damaged stack": {"damaged-handled", "", 9, `.*MPI_Abort with code 9\n.* in MPI_Abort\n.* in give_up\n(.*\n)+`},
		"handler that passes on":   {"passed-on", "", killedBySIGSEGV, ""},
		"stderr is not read":       {"unread", "GOMPI_BACKTRACE_TIMEOUT=1ms", killedBySIGSEGV, ""},
		"another thread exits":     {"exit-meanwhile", "", killedBySIGSEGV, ""},
		"Go's own traceback":       {"go", "GOMPI_BACKTRACE_IN_GO=1", killedBySIGABRT, `(?s).*\nlibgompi.so\+0x\w+\n.*\nbacktraces\+0x\w+\n.*`},
		"Go gives up":              {"go", "", killedBySIGABRT, `(?s).*crashed with SIGABRT\n.*rank 0:   at backtraces.*`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantLastWords(t, rig.Job{Program: program, Args: []string{c.way}, Env: strings.Fields(c.env)}, c.code, c.stderr)
		})
	}
}

func TestStrippedProgramGetsModuleAndOffset(t *testing.T) {
	t.Parallel()
	for _, layout := range []string{"-pie", "-no-pie"} {
		whole := compileWaysToFail(t, "-g", layout)
		stripped := filepath.Join(t.TempDir(), "odd %41 $(name)\n", "backtraces")
		if err := os.Mkdir(filepath.Dir(stripped), 0o755); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("strip", "-o", stripped, whole).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		got := wantLastWords(t, rig.Job{Program: stripped, Args: []string{"crash"}}, killedBySIGSEGV, bareLines)
		offsets := regexp.MustCompile(`\+0x\w+`).FindAllString(got.Stderr, 2)
		later := rig.Run(t, rig.Job{
			Program: filepath.Join(rig.Prefix(t), "bin", "gompi"), Args: []string{"symbols"}, Dir: filepath.Dir(whole),
			Stdin: "backtraces" + strings.Join(offsets, " backtraces") + "\n",
		})
		if !regexp.MustCompile(`^at backtraces.c:\d+ in crash\nat backtraces.c:\d+ in main\n$`).MatchString(later.Stdout) {
			t.Errorf("%s: the offsets %q are not those of the unstripped program: %v", layout, offsets, later)
		}

		if err := os.Rename(whole, stripped); err != nil {
			t.Fatal(err)
		}
		wantLastWords(t, rig.Job{Program: stripped, Args: []string{"crash"}}, killedBySIGSEGV, crashLines)
	}
}

func TestBacktraceWithoutAResolver(t *testing.T) {
	t.Parallel()
	prefix := t.TempDir()
	library, err := os.ReadFile(filepath.Join(rig.Prefix(t), "lib", "libgompi.so"))
	if err != nil {
		t.Fatal(err)
	}
	install := func(name string, content []byte) string {
		path := filepath.Join(prefix, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o755); err != nil {
			t.Fatal(err)
		}
		return path
	}
	job := rig.Job{Program: compileWaysToFail(t, "-g"), Args: []string{"crash"}, Env: []string{
		"LD_PRELOAD=" + install("lib/libgompi.so", library), "GOMPI_BACKTRACE_TIMEOUT=200ms",
	}}
	wantLastWords(t, job, killedBySIGSEGV, bareLines)
	install("bin/gompi", []byte("#!/bin/sh\nwhile echo -n slow; do sleep 0.1; done\n"))
	wantLastWords(t, job, killedBySIGSEGV, bareLines)
}

func TestRanksThatFailAlikeSayItOnce(t *testing.T) {
	program := compileWaysToFail(t, "-g")
	for _, c := range []struct {
		way         string
		ranks, code int
	}{{"abort", 256, 5}, {"crash", 32, killedBySIGSEGV}, {"fatal", 32, 6}, {"last", 12, killedBySIGSEGV}} {
		// A busy machine must not cost the backtrace its lines.
		got := rig.Run(t, rig.Job{Ranks: c.ranks, Program: program, Args: []string{c.way}, Env: []string{"GOMPI_BACKTRACE_TIMEOUT=1m"}})
		// A rank that comes after all others have gone starts anew.
		traces := strings.Count(got.Stderr, " in main\n")
		if got.Code != c.code || traces < 1 || traces > 3 || strings.Count(got.Stderr, "\n") > 24 {
			t.Errorf("%s: want code %d, a backtrace and one screen at most, got %v", c.way, c.code, got)
		}
	}
}

func TestNoBacktraceForALostPeer(t *testing.T) {
	t.Parallel()
	got := rig.Run(t, rig.Job{Ranks: 2, Program: compileWaysToFail(t, "-g"), Args: []string{"killed"}, Flags: []string{"-disable-auto-cleanup"}})
	if !strings.Contains(got.Stderr, "rank 0: fatal error in MPI_Recv") || strings.Contains(got.Stderr, " in main") {
		t.Errorf("want rank 0's error without a backtrace, got %v", got)
	}
}
