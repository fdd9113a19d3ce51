package differential

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 12, "how many seeds to play")
	steps     = flag.Int("steps", 1000, "the length of each program")
	ranks     = flag.Int("ranks", 0, "from 2 to 32, or 0 to let the seed choose from 2 to 4")
)

// game is a program and the settings to play it under.
type game struct {
	seed           uint64
	ranks, threads int
	env            []string
	mixed          string // a digit for each rank: whether it has the lane
}

// The settings take turns, in cycles of different lengths, so that a dozen seeds meet every value.
func newGame(seed uint64) game {
	turn := func(choices ...string) string { return choices[seed%uint64(len(choices))] }
	g := game{seed: seed, ranks: cmp.Or(*ranks, 2+int(seed%3)), threads: []int{0, 0, 1, 2}[seed%4]}
	random := rand.New(rand.NewPCG(seed, 0))
	g.env = []string{
		"GOMPI_CHANNEL=shm",
		"GOMPI_HOST_CORES=" + turn("64", "64", "64", "64", "1", "1", "1", "1"),
		"GOMPI_WAIT=" + turn("yield", "auto", "auto", "auto", "sleep", "auto", "auto", "auto", "auto"),
		"GOMPI_EAGER_LIMIT=" + turn("24", "262144", "262144", "8192", "262144", "65536", "262144", "1000", "262144", "262144", "262144"),
		"GOMPI_NARROW_EAGER_LIMIT=" + turn("65536", "5000", "65536", "65536", "65536"),
		"GOMPI_EAGER_BUDGET=" + turn("64M", "64M", "2K", "64M", "64M", "64K", "100"),
		"GOMPI_RING_STORES=" + turn("uncached", "uncached", "cached", "uncached", "auto", "cached", "uncached"),
		"GOMPI_PROGRESS_THREAD=" + turn("0", "1", "1", "1", "1"),
	}
	g.mixed = fmt.Sprintf("%0*b", g.ranks, 1+random.Uint64N(1<<g.ranks-2))
	return g
}

// play returns the lines that each thread of each rank wrote.
func (g game) play(t *testing.T, player, lanes string) map[string][]string {
	t.Helper()
	folder := t.TempDir()
	args := []string{strconv.FormatUint(g.seed, 10), strconv.Itoa(*steps), strconv.Itoa(g.threads), lanes, folder}
	if result := rig.Run(t, rig.Job{Ranks: g.ranks, Program: player, Args: args, Env: g.env}); result.Code != 0 || result.Stderr != "" {
		t.Fatalf("with lanes %s: %v", lanes, result)
	}
	transcripts := map[string][]string{}
	for rank := range g.ranks {
		for thread := range max(g.threads, 1) {
			text, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("%d.%d", rank, thread)))
			if err != nil || !strings.Contains(string(text), "the end") {
				t.Fatalf("with lanes %s, rank %d, thread %d left no whole transcript: %v", lanes, rank, thread, err)
			}
			transcripts[fmt.Sprintf("rank %d, thread %d", rank, thread)] = strings.Split(string(text), "\n")
		}
	}
	return transcripts
}

func (g game) compare(t *testing.T, player string) {
	want := g.play(t, player, strings.Repeat("0", g.ranks))
	for _, lanes := range []string{strings.Repeat("1", g.ranks), g.mixed} {
		for who, got := range g.play(t, player, lanes) {
			// Both end with an empty line, so one of another length differs before it runs out.
			for i, line := range got {
				if line != want[who][i] {
					t.Fatalf("%s saw\nwith lanes %s: %s\nwithout the lane: %s", who, lanes, line, want[who][i])
				}
			}
		}
	}
}

func needGompi(t *testing.T) {
	t.Helper()
	if rig.IsPeer(t) {
		t.Skip("the fast lane is gompi's")
	}
}

func TestSameWithAndWithoutLane(t *testing.T) {
	needGompi(t)
	player := rig.CompileC(t, "testdata/player.c", "-O1", "testdata/transfer.c", "testdata/traffic.c",
		"testdata/scenes.c", "testdata/collectives.c", "testdata/blocks.c", "testdata/windows.c")
	for i := range *seeds {
		g := newGame(*firstSeed + i)
		t.Run(fmt.Sprint("seed=", g.seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("%d ranks, %d threads, %s\nrepeat with: go test -count=1 ./tests/differential -seed %d -seeds 1 -steps %d -ranks %d",
						g.ranks, g.threads, strings.Join(g.env, " "), g.seed, *steps, g.ranks)
				}
			})
			g.compare(t, player)
		})
	}
}

// The comparison would pass as well if the lane always stepped aside.
func TestLaneIsTakenOnlyWhenOn(t *testing.T) {
	needGompi(t)
	witness := rig.CompileC(t, "testdata/witness.c")
	for setting, want := range map[string]string{"1": ": lane\n", "0": ": Go\n"} {
		for _, args := range [][]string{nil, {"MPI_THREAD_MULTIPLE"}} {
			env := []string{"GOMPI_CHANNEL=shm", "GOMPI_FAST_LANE=" + setting}
			result := rig.Run(t, rig.Job{Ranks: 2, Program: witness, Args: args, Env: env})
			if lines := strings.Count(result.Stdout, "\n"); result.Code != 0 || lines == 0 || strings.Count(result.Stdout, want) != lines {
				t.Errorf("with %q and %q, want %q for every call: %v", env, args, want, result)
			}
		}
	}
}
