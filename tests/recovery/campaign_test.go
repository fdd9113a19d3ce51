// Package recovery_test kills and replays the ranks of real jobs.
package recovery_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

var (
	firstSeed = flag.Int("seed", 1, "the campaign's first seed")
	seeds     = flag.Int("seeds", 36, "how many jobs the campaign runs")
)

const input = "2718\n"

var channels = [][]string{{"GOMPI_CHANNEL=shm"}, {"GOMPI_CHANNEL=tcp"}, {"GOMPI_CHANNEL=ib", "GOMPI_IB_PROVIDER=soft"}}

func compile(t *testing.T, name string) string {
	t.Helper()
	return rig.CompileC(t, filepath.Join("testdata", name+".c"), "-O1", "-lrt")
}

// death is one entry of KILLS in testdata/kills.h.
type death struct{ rank, life, point, microseconds int }

func kills(deaths ...death) string {
	var entries []string
	for _, d := range deaths {
		entries = append(entries, fmt.Sprintf("%d:%d:%d:%d", d.rank, d.life, d.point, d.microseconds))
	}
	return "KILLS=" + strings.Join(entries, " ")
}

// chooseDeaths favours the points next to a checkpoint, the early ones of a replay, and pairs.
func chooseDeaths(random *rand.Rand, ranks, every int) (deaths []death) {
	const points = 41
	lives := make([]int, ranks)
	kill := func(rank, point int) {
		if lives[rank] < 4 { // more might be taken for a rank that keeps dying
			deaths = append(deaths, death{rank, lives[rank], point, random.IntN(1 + []int{0, 100, 1000, 5000}[random.IntN(4)])})
			lives[rank]++
		}
	}
	for range 1 + random.IntN(3) {
		rank, point := random.IntN(ranks), random.IntN(points)
		if every > 0 && random.IntN(2) == 0 {
			point = min(2*every*(1+random.IntN(3))+3*random.IntN(2), points)
		}
		kill(rank, point)
		if random.IntN(3) == 0 {
			kill((rank+1+random.IntN(ranks-1))%ranks, point)
		}
		if random.IntN(3) == 0 {
			kill(rank, random.IntN(min(point, 6)+1))
		}
	}
	return deaths
}

// byRank puts lines in an order that keeps each rank's own.
func byRank(output string) []string {
	lines := slices.Collect(strings.Lines(output))
	slices.SortStableFunc(lines, func(a, b string) int { return int(a[0]) - int(b[0]) })
	return lines
}

func TestCampaign(t *testing.T) {
	programs := map[string]string{"stencil": compile(t, "stencil"), "workers": compile(t, "workers")}
	names := slices.Sorted(maps.Keys(programs))
	const mostRanks = 5
	undisturbed := map[string][]string{}
	for name, program := range programs {
		for ranks := 2; ranks <= mostRanks; ranks++ {
			result := rig.Run(t, rig.Job{Ranks: ranks, Program: program, Args: []string{"0"}, Stdin: input})
			if undisturbed[name+strconv.Itoa(ranks)] = byRank(result.Stdout); result.Code != 0 || result.Stdout == "" {
				t.Fatal(result)
			}
		}
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			name, ranks, every := names[seed%2], 2+random.IntN(mostRanks-1), []int{0, 3, 5}[random.IntN(3)]
			deaths := chooseDeaths(random, ranks, every)
			job := rig.Job{
				Ranks: ranks, Program: programs[name], Args: []string{strconv.Itoa(every)}, Stdin: input, Dir: t.TempDir(),
				Flags: []string{"--recover", "--checkpoint-dir", "saved"}, Env: append([]string{kills(deaths...)}, channels[seed%3]...),
			}
			if random.IntN(3) == 0 {
				job.Env = append(job.Env, "GOMPI_LOG_MEMORY=64K", "GOMPI_LOG_DIR="+job.Dir)
			}
			if random.IntN(4) == 0 && seed%3 != 0 {
				job.Flags = append(job.Flags, "-launcher", "fork", "-hosts", "a,b", "-map-by", "node")
			}
			result := rig.Run(t, job)
			if result.Code != 0 || !slices.Equal(byRank(result.Stdout), undisturbed[name+strconv.Itoa(ranks)]) ||
				strings.Count(result.Stderr, "it starts again") < len(deaths) {
				t.Errorf("%s %v on %d ranks with %q %q: %v", name, job.Args, ranks, job.Flags, job.Env, result)
			}
			if left, _ := filepath.Glob(filepath.Join(job.Dir, "gompi-*")); len(left) > 0 {
				t.Errorf("the log has left %v behind", left)
			}
		})
	}
}

func livesOf(t *testing.T, dir string, rank int) int {
	t.Helper()
	marks, err := os.ReadFile(filepath.Join(dir, "lives."+strconv.Itoa(rank)))
	if err != nil {
		t.Fatal(err)
	}
	return len(marks)
}
