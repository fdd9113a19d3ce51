package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// describeLayout gives each host with its ranks, or the error.
func describeLayout(line string, environ ...string) string {
	r, err := parse(strings.Fields(line))
	if err == nil {
		_, _, err = r.job(environ)
	}
	if err != nil {
		return err.Error()
	}
	if len(r.Hosts) == 0 {
		return fmt.Sprint("here ", r.Size())
	}
	var text string
	for _, h := range r.Hosts {
		text += fmt.Sprint(strings.TrimPrefix(h.User+"@", "@"), h.Name, h.Ranks)
	}
	return text
}

func TestLayout(t *testing.T) {
	for line, want := range map[string]string{
		"-hosts a,b -n 5 x":                      "a[0 2 4]b[1 3]",
		"-hosts a:2,b:1 x":                       "a[0 1]b[2]",
		"-hosts a:2,b:2 -n 2 x":                  "a[0 1]",
		"-hosts a,b,A. x":                        "a[0 2]b[1]",
		"-hosts a:9,b,a -ppn 2 x":                "a[0 1]b[2 3]",
		"-H a,b -map-by ppr:2:node -n 3 x":       "a[0 1]b[2]",
		"-H a:3,b:1,c:2 -map-by node -n 8 x":     "a[0 3 5 6]b[1 7]c[2 4]",
		"-H a:2,b:2 -map-by slot x":              "a[0 1]b[2 3]",
		"-H me@a,[fd00::1]:2,FD00:0::1 x":        "me@a[0]fd00::1[1 2 3]",
		"-H localhost,a,127.0.0.1 x":             "localhost[0 2]a[1]",
		"-H localhost:2,a -n 2 x":                "here 2",
		"-host a -n 2 x : -host b,a y":           "a[0 1 3]b[2]",
		"-hosts a,b,c x : -host d y : -n 2 z":    "a[0]b[2]c[3]d[1]",
		"-hosts a,-oProxyCommand=x x":            "is not a host's name",
		"-hosts a;b x":                           "is not a host's name",
		"-hosts $(id) x":                         "is not a host's name",
		"-hosts fe80::1%`id` x":                  "is not a host's name",
		"-hosts -l@a x":                          "is not a user's name",
		"-hosts a,,b x":                          "name is missing",
		"-hosts a:2:2 x":                         "is not a host's name",
		"-hosts a -launcher shh x":               "did you mean ssh?",
		"-hosts a -genv GOMPI_LAUNCH_FANOUT 0 x": "GOMPI_LAUNCH_FANOUT",
		"-hosts a -n 1 x : -n 4194304 y":         "more ranks than",
	} {
		if got := describeLayout(line); got != want && (strings.Contains(want, "[") || !strings.Contains(got, want)) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestHostFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts")
	for text, want := range map[string]string{
		"a:2\nb user=me ifhn=b-ib\n":                        "a[0 1]me@b[2]",
		"\ufeff# it's\r\n\r\n\ta\tslots = 2#x\r\nme@b \r\n": "a[0 1]me@b[2]",
		"a:2#it's the first\nme@b\n":                        "a[0 1]me@b[2]",
		"a slots=1 max_slots=1\nb\n":                        "a[0]b[1 2]",
		"a max_slots=2\n":                                   "no room for rank 2",
		"a\n\nb c\n":                                        `line 3: "c"`,
		"a\nb,c\n":                                          "line 2: \"b,c\" is not a host's name",
		"a\n''\n":                                           "line 2: a host's name is missing",
		"a:2 slots=3\n":                                     "line 1: \"slots=3\": the line gives the slots twice",
		"a slots=3 max-slots=2\n":                           "line 1: 3 slots are more",
	} {
		must(os.WriteFile(path, []byte(text), 0o600))
		for _, got := range []string{describeLayout("-n 3 -f " + path + " x"), describeLayout("-n 3 x", "HYDRA_HOST_FILE="+path)} {
			if !strings.Contains(got, want) {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestSlurmAllocation(t *testing.T) {
	for _, c := range [][3]string{
		{"n[08-10],gpu", "2(x2),1,1", "n08[0 1]n09[2 3]n10[4]gpu[5]"},
		{"r[1-2]n[1,3]-ib", "", "r1n1-ib[0]r1n3-ib[1]r2n1-ib[2]r2n3-ib[3]"},
		{"n[9-10]", "1(x2)", "n9[0]n10[1]"},
		{"localhost", "3", "here 3"},
		{"n[1-2", "", "not closed"},
		{"n[2-1]", "", "rising range"},
		{"n[1-99999999999]", "", "names over"},
		{"n[1-9999][1-9999]", "", "names over"},
		{"n[1-2]", "2(x2", "neither N nor"},
		{"n[1-2]", "2(x3)", "not for the 2 nodes"},
	} {
		if got := describeLayout("x", "SLURM_JOB_NODELIST="+c[0], "SLURM_TASKS_PER_NODE="+c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestChoiceOfLauncher(t *testing.T) {
	const slurm = "SLURM_JOB_NODELIST=a"
	for _, c := range []struct {
		args    string
		environ []string
		want    string
	}{
		{"", nil, "0 [ssh]"},
		{"", []string{slurm}, "1 [srun]"},
		{"-launcher|ssh", []string{slurm, "HYDRA_BOOTSTRAP=slurm", "HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher -p 22"}, "0 [ssh -p 22]"},
		{"-bootstrap-exec|/a b/srun", nil, "1 [/a b/srun]"},
		{"--mca|plm_rsh_agent|ssh -p 2 : rsh|--mca|plm_rsh_args|-i 'a b'", []string{slurm}, "0 [ssh -p 2 -i a b]"},
		{"", []string{"HYDRA_LAUNCHER=rsh"}, "0 [rsh]"},
	} {
		r, err := parse(strings.FieldsFunc(c.args+"|-hosts|a|x", func(c rune) bool { return c == '|' }))
		must(err)
		job, _, err := r.job(c.environ)
		must(err)
		if got := fmt.Sprint(job.Launcher.Method, job.Launcher.Command); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func FuzzNodeList(f *testing.F) {
	f.Add("r[1-2]n[01,3]-ib,x")
	f.Fuzz(func(t *testing.T, list string) {
		names, _ := expandNodeList(list)
		for _, name := range names {
			if name == "" || name[0] == '-' || strings.ContainsAny(name, "[], '$") {
				t.Fatalf("%q gives the name %q", list, name)
			}
		}
	})
}
