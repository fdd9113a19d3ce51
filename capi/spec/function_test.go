package spec

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func parseText(text string) ([]*Function, error) {
	return loadFunctions(fstest.MapFS{"functions/x.api": {Data: []byte(text)}})
}

func TestEntryGivesBothPrototypes(t *testing.T) {
	all, err := parseText("MPI_X(buf buffer[n*t] const, n count, t datatype, extra bigcount large, " +
		"displs displ[n] const, fn func:F twin, status out status) large\n\tgo err = nil\n")
	if err != nil {
		t.Fatal(err)
	}
	f := all[0]
	for large, want := range map[bool]string{
		false: "const void *buf, int n, MPI_Datatype t, const int displs[], F *fn, MPI_Status *status",
		true:  "const void *buf, MPI_Count n, MPI_Datatype t, MPI_Count extra, const MPI_Aint displs[], F_c *fn, MPI_Status *status",
	} {
		if got := f.CParamList(large); got != want {
			t.Errorf("large=%t: got %s, want %s", large, got, want)
		}
	}
	if buf := f.Params[0]; !f.Supported || buf.Count != "n" || buf.Datatype != "t" || buf.Array {
		t.Errorf("parsed as %+v", f)
	}
}

func TestMalformedEntriesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"MPI_X":                     "x.api:1: expected NAME(",
		"\nMPI_X(a nokind)":         `x.api:2: parameter "a nokind": unknown kind`,
		"MPI_X(a int nomark)":       `unknown mark "nomark"`,
		"MPI_X() nomark":            `unknown mark "nomark"`,
		"MPI_X()\n\trust x":         "x.api:2: a body line starts with",
		"MPI_X()\n\tgo x\n\tc y":    "not both",
		"MPI_X()\nMPI_Y()\nMPI_X()": "MPI_X is in the table twice",
	} {
		if _, err := parseText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestParametersReferToParameters(t *testing.T) {
	for _, f := range Entries() {
		for _, p := range f.Params {
			for _, name := range []string{p.Length, p.Count, p.Datatype} {
				known := slices.ContainsFunc(f.Params, func(q Param) bool { return q.Name == name })
				if name != "" && !known && !strings.HasPrefix(name, "MPI_") {
					t.Errorf("%s: %s refers to %q", f.Name, p.Name, name)
				}
			}
		}
	}
}
