// Package ulfm tests jobs whose ranks outlive each other, under mpiexec -disable-auto-cleanup.
package ulfm

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gompi/tests/rig"
)

var (
	firstSeed = flag.Int("seed", 1, "the first seed of the campaign")
	seeds     = flag.Int("seeds", 25, "how many seeds to play")
)

const killed = 128 + int(syscall.SIGKILL)

// A setting is a way for ranks to reach each other.
type setting struct {
	name       string
	env, flags []string
}

var settings = []setting{
	{name: "shm", env: []string{"GOMPI_FAST_LANE=1"}},
	{name: "shm_without_lane", env: []string{"GOMPI_FAST_LANE=0", "GOMPI_PROGRESS_THREAD=0"}},
	{name: "tcp", env: []string{"GOMPI_CHANNEL=tcp"}},
	{name: "ib", env: []string{"GOMPI_CHANNEL=ib", "GOMPI_IB_PROVIDER=soft"}},
	{name: "hosts", flags: []string{"-launcher", "fork", "-hosts", "a,b"}},
}

func (s setting) run(t *testing.T, program string, ranks int, args ...string) rig.Result {
	t.Helper()
	return rig.Run(t, rig.Job{
		Ranks: ranks, Program: program, Args: args, Env: s.env, Dir: t.TempDir(),
		Flags: append([]string{"-disable-auto-cleanup"}, s.flags...),
	})
}

// wantDeaths checks that mpiexec reports a killed rank, and that nothing else went wrong.
func wantDeaths(t *testing.T, result rig.Result) {
	t.Helper()
	if result.Code != killed || strings.Count(result.Stderr, "\n") != 1 || !strings.Contains(result.Stderr, "was killed") {
		t.Fatalf("want exit code %d, and one line about a killed rank; got %v", killed, result)
	}
}

func TestDeaths(t *testing.T) {
	program := rig.CompileC(t, "testdata/deaths.c", "-pthread")
	survivors := map[string]int{
		"transfers": 4, "first_contact": 4, "last_words": 4, "wildcards": 4, "acknowledgements": 3, "collectives": 4,
		"between_groups": 4, "created_window": 4,
		"allocated_window": 4, "contended_lock": 4, "death_in_accumulate": 4, "files": 4, "threads": 4,
	}
	for _, s := range settings {
		for scenario, want := range survivors {
			t.Run(s.name+"/"+scenario, func(t *testing.T) {
				result := s.run(t, program, 5, scenario)
				if wantDeaths(t, result); strings.Count(result.Stdout, "passed") != want {
					t.Errorf("want %d ranks to pass; got %v", want, result)
				}
			})
		}
	}
	t.Run("the fatal handler ends the job", func(t *testing.T) {
		result := settings[0].run(t, program, 5, "fatal_handler")
		if result.Code != killed || !strings.Contains(result.Stderr, "rank 1 of the job has died") || !strings.Contains(result.Stderr, "MPIX_ERR_PROC_FAILED") {
			t.Error(result)
		}
	})
	t.Run("a death between jobs ends them", func(t *testing.T) {
		if result := settings[0].run(t, program, 5, "other_job"); result.Code != killed || result.Stdout != "" {
			t.Error(result)
		}
	})
	t.Run("message logging is refused", func(t *testing.T) {
		result := setting{flags: []string{"--recover"}}.run(t, program, 5, "transfers")
		if result.Code == 0 || !strings.Contains(result.Stderr, "-disable-auto-cleanup cannot be used with --recover") {
			t.Error(result)
		}
	})
	t.Run("the setting alone keeps nobody", func(t *testing.T) {
		result := rig.Run(t, rig.Job{Ranks: 5, Program: program, Args: []string{"wildcards"}, Env: []string{"GOMPI_KEEP_SURVIVORS=1"}})
		if result.Code != killed || result.Stdout != "" {
			t.Error(result)
		}
	})
}

// It mostly waits, so it runs beside the others.
func TestLostConnectionIsNoDeath(t *testing.T) {
	t.Parallel()
	tcp := setting{env: []string{"GOMPI_CHANNEL=tcp", "GOMPI_ON_DEADLOCK=ignore"}} // the ranks wait for what nobody sends
	result := tcp.run(t, rig.CompileC(t, "testdata/deaths.c", "-pthread"), 5, "cut_connection")
	if result.Code == 0 || result.Stdout != "" || !strings.Contains(result.Stderr, "cannot be reached") {
		t.Error(result)
	}
}

// TestNoDeaths has mpiexec do what messages do when tests/c runs the same program.
func TestNoDeaths(t *testing.T) {
	program := rig.CompileC(t, "../c/revoke.c")
	for _, s := range settings {
		t.Run(s.name, func(t *testing.T) {
			if result := s.run(t, program, 5); result.Code != 0 || result.Stderr != "" || strings.Count(result.Stdout, "passed") != 5 {
				t.Error(result)
			}
		})
	}
}

func TestCampaign(t *testing.T) {
	t.Parallel()
	program := rig.CompileC(t, "testdata/campaign.c")
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		s := settings[seed%len(settings)]
		t.Run(fmt.Sprintf("seed_%d_%s", seed, s.name), func(t *testing.T) {
			result := s.run(t, program, 3+seed/len(settings)%6, strconv.Itoa(seed))
			wantDeaths(t, result)
			lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
			if count := len(lines); len(slices.Compact(lines)) != 1 || !strings.HasPrefix(lines[0], strconv.Itoa(count)+" survivors") {
				t.Errorf("want the same line from each survivor; got %v", result)
			}
		})
	}
}
