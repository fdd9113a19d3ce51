package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gompi/tests/rig"
)

// built returns gompi, ready to run.
func built(t *testing.T) *library {
	t.Helper()
	libs, _, err := prepareAll(&options{prefix: rig.Prefix(t)}, libraries()[:1], t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return libs[0]
}

// faulty returns gompi under another name, with some of its functions replaced by C source.
func faulty(t *testing.T, source string) *library {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fault.c")
	if err := os.WriteFile(path, []byte("#include <mpi.h>\n"+source+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := programSources(".")
	if err != nil {
		t.Fatal(err)
	}
	return &library{name: "faulty", title: "Faulty", prefix: rig.Prefix(t), program: rig.CompileC(t, path, files...)}
}

func TestSweepSizes(t *testing.T) {
	got := sweepSizes([]int{0, 6, 8, largestSize})
	if want := []int{1, 2, 4, 5, 6, 7, 8, 9, 16, 32}; !slices.Equal(got[:10], want) {
		t.Errorf("%v does not start with %v", got, want)
	}
	if want := []int{32 << 20, 64<<20 - 1, 64 << 20}; len(got) != 32 || !slices.Equal(got[29:], want) {
		t.Errorf("%v is not 32 sizes that end with %v", got, want)
	}
}

func TestSwitchesFollowTheEagerLimit(t *testing.T) {
	if got, err := switches([]string{"GOMPI_EAGER_LIMIT=5000"}); err != nil || !slices.Contains(got, 5000) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestChooseSizes(t *testing.T) {
	usual := sweepSizes([]int{4096})
	if got, err := chooseSizes(usual, "64M,3000-8K,100,4K"); err != nil || !slices.Equal(got, []int{100, 4095, 4096, 4097, 8192, 64 << 20}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []string{"", "0", "65M", "4k", "-4", "1-2-4", "5-7", "8-4", "1,"} {
		if got, err := chooseSizes(usual, bad); err == nil {
			t.Errorf("%q gave %v", bad, got)
		}
	}
}

func TestSizeTitles(t *testing.T) {
	for size, want := range map[int]string{1: "1 B", 33: "33 B", 1023: "1 KiB − 1", 4096: "4 KiB", 4098: "4098 B", 8<<20 + 1: "8 MiB + 1", 1536 << 10: "1536 KiB"} {
		if got := sizeTitle(size); got != want {
			t.Errorf("%d is %q, want %q", size, got, want)
		}
	}
}

var twoPoints = []point{
	{1, samples{gompi: {0.1}, "mpich": {1}, "ucx": {0.2}}, samples{gompi: {0.06}, "mpich": {0.05}, "ucx": {0.5}}},
	{4, samples{gompi: {1.1}, "mpich": {1}, "ucx": {2}}, samples{gompi: {0.04}, "mpich": {0.4}, "ucx": {0.08}}},
}

func TestSweepTable(t *testing.T) {
	var got strings.Builder
	writeSweep(&got, twoPoints)
	const want = `| size | latency, µs | best peer | ratio | bandwidth, MB/s | best peer | ratio |
|---|--:|--:|--:|--:|--:|--:|
| 1 B | 0.100 | 0.200 ucx | 0.50 | 16.7 | 20.0 mpich | 1.20 **missed** |
| 4 B | 1.10 | 1.00 mpich | 1.10 | 100 | 50.0 ucx | 0.50 |

Both ratios are gompi's time over the best peer's. 3 of 4 meet the goal of 1.1.
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestPlotIsLogarithmicBothWays(t *testing.T) {
	p := newPlot("", []int{1, 2, 4}, libraries(), map[string][]float64{"mpich": {0.1, 1, 10}})
	if want := "70,408 397.5,295.3 725,182.7"; len(p.Curves) != 1 || p.Curves[0].Points != want || p.Curves[0].Title != "MPICH" {
		t.Errorf("got %+v, want MPICH at %s", p.Curves, want)
	}
	if want := []tick{{70, "1 B"}, {397.5, "2 B"}, {725, "4 B"}}; !reflect.DeepEqual(p.XTicks, want) {
		t.Errorf("got %v, want %v", p.XTicks, want)
	}
	labelled := slices.DeleteFunc(p.YTicks, func(t tick) bool { return t.Label == "" })
	if want := []tick{{408, "0.1"}, {295.3, "1"}, {182.7, "10"}, {70, "100"}}; !reflect.DeepEqual(labelled, want) {
		t.Errorf("got %v, want %v", labelled, want)
	}
}

func TestPlotFiles(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	if paths, err := drawPlots(folder, twoPoints[:1], libraries()); len(paths) > 0 || err != nil {
		t.Errorf("one size gave %v, %v", paths, err)
	}
	if _, err := drawPlots(folder, twoPoints, libraries()); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"latency.svg": "70,408 725,232", "bandwidth.svg": "70,270.3 725,182.7"} {
		text, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		var svg struct {
			Lines []struct {
				Points string `xml:"points,attr"`
			} `xml:"g>polyline"`
		}
		if err := xml.Unmarshal(text, &svg); err != nil || len(svg.Lines) != 3 || svg.Lines[0].Points != want {
			t.Errorf("%s has %v, error %v; want 3 lines with gompi's at %s", name, svg.Lines, err, want)
		}
	}
}

func TestSweepGoesOnWithoutALibraryThatCorruptsData(t *testing.T) {
	libs := []*library{built(t), faulty(t, `int MPI_Recv(void *b, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Status *s) {
    int code = PMPI_Recv(b, n, t, from, tag, c, s);
    if (n == 4097) ((char *)b)[2000] = 0;
    return code;
}`)}
	points, err := measureSweep(&options{rounds: 2, budget: time.Millisecond}, []int{1, 4097, 1<<20 + 1}, libs)
	if err == nil || !strings.HasPrefix(err.Error(), "Faulty: ") || strings.Count(err.Error(), "Faulty: ") != 1 ||
		!strings.Contains(err.Error(), "at 4097 bytes: rank") {
		t.Errorf("got the error %v", err)
	}
	for _, p := range points {
		for _, s := range []samples{p.latency, p.stream} {
			if len(s) != 1 || len(s[gompi]) != 2 || slices.Min(s[gompi]) <= 0 {
				t.Errorf("%d bytes have the samples %v", p.bytes, s)
			}
		}
	}
}
