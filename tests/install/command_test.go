package install

import (
	"os"
	"strings"
	"testing"

	"gompi/impl/param"
	"gompi/impl/version"
	"gompi/tests/rig"
)

func TestInfoListsEverySetting(t *testing.T) {
	prefix := install(t, awkward)
	link := t.TempDir() + "/gompi"
	must(t, os.Symlink(prefix+"/bin/gompi", link))
	t.Setenv("GOMPI_HOST_CORES", "37")
	settings, _, err := param.Load(os.Environ())
	must(t, err)

	wanted := []string{"gompi " + version.Gompi, "prefix: " + prefix, "GOMPI_HOST_CORES=37"}
	for _, s := range settings.All() {
		wanted = append(wanted, s.Name+"="+s.Value+" "+s.Help)
	}
	unwrap := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	out := run(t, link, "info")
	for _, want := range wanted {
		if !strings.Contains(unwrap(out), unwrap(want)) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
}

func TestMistypedSettings(t *testing.T) {
	program := rig.CompileC(t, source("sum.c"))
	for name, job := range map[string]rig.Job{
		"gompi info": {Program: rig.Prefix(t) + "/bin/gompi", Args: []string{"info"}},
		"alone":      {Program: program},
		"mpiexec":    {Program: program, Ranks: 3},
	} {
		job.Env = []string{"GOMPI_HOST_COERS=2"}
		if got := rig.Run(t, job); got.Code != 0 || strings.Count(got.Stderr, "the nearest is GOMPI_HOST_CORES") != 1 {
			t.Errorf("%s: a mistyped name should be one warning, got %v", name, got)
		}
		job.Env = []string{"GOMPI_HOST_CORES=2x"}
		got := rig.Run(t, job)
		if got.Code == 0 || !strings.Contains(got.Stderr, `GOMPI_HOST_CORES="2x"`) || !strings.Contains(got.Stderr, "nearest valid value is 2") {
			t.Errorf("%s: a mistyped value should be an error, got %v", name, got)
		}
	}
}

func TestGompiCommand(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/data", []byte("text\n"), 0o644))
	must(t, os.WriteFile(dir+"/marked", []byte("text\n"), 0o755))
	must(t, os.WriteFile(dir+"/orphan", []byte("#!/no/such/shell\n"), 0o755))
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"version"}, 0, "gompi " + version.Gompi + "\n"},
		{[]string{"--help"}, 0, "gompi run COMMAND"},
		{nil, 2, "usage:"},
		{[]string{"inof"}, 2, `the nearest is "info"`},
		{[]string{"info", "all"}, 2, "takes no arguments"},
		{[]string{"run"}, 2, "needs a command"},
		{[]string{"run", "sh", "-c", `echo "<$1>"; exit 9`, "sh", awkward}, 9, "<" + awkward + ">"},
		{[]string{"run", "--", "sh", "-c", "echo last; kill -TERM $$"}, 143, "last"},
		{[]string{"run", "marked"}, 127, "not in PATH"},
		{[]string{"run", "./absent"}, 127, "no such file"},
		{[]string{"run", "./data"}, 126, "permission denied"},
		{[]string{"run", "./marked"}, 126, "starts with #!"},
		{[]string{"run", "./orphan"}, 126, "interpreter"},
	} {
		got := rig.Run(t, rig.Job{Program: rig.Prefix(t) + "/bin/gompi", Args: c.args, Dir: dir})
		if got.Code != c.code || !strings.Contains(got.Stdout+got.Stderr, c.says) {
			t.Errorf("%q: want code %d and %q, got %v", c.args, c.code, c.says, got)
		}
	}
}
