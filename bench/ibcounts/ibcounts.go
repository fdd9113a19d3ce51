// Package ibcounts runs jobs over the ib channel and reads what it has counted.
// Unlike times, most counts are the same on any device.
package ibcounts

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed src/traffic.c
var source []byte

// Report is the line that a rank prints with GOMPI_STATS=1.
type Report struct {
	Port, Cache string
	Counts      map[string]int
}

var reportLine = regexp.MustCompile(`(?m)^gompi: rank (\d+): ib on (.*): (work-requests=.*)$`)

// Parse returns the reports in a job's stderr, by rank.
func Parse(stderr string) map[int]Report {
	reports := map[int]Report{}
	for _, match := range reportLine.FindAllStringSubmatch(stderr, -1) {
		r := Report{Port: match[2], Counts: map[string]int{}}
		for field := range strings.FieldsSeq(match[3]) {
			name, value, _ := strings.Cut(field, "=")
			if n, err := strconv.Atoi(value); err == nil {
				r.Counts[name] = n
			} else if name == "cache" {
				r.Cache = value
			}
		}
		rank, _ := strconv.Atoi(match[1]) // the pattern allows only digits
		reports[rank] = r
	}
	return reports
}

// Program is src/traffic.c, built against an installation.
type Program struct {
	mpiexec, path string
	Env           []string // added to the environment of its jobs
}

// Build compiles the program into a folder. It runs over soft unless GOMPI_IB_PROVIDER is set.
func Build(prefix, folder string) (Program, error) {
	p := Program{
		mpiexec: filepath.Join(prefix, "bin", "mpiexec"), path: filepath.Join(folder, "traffic"),
		Env: []string{"GOMPI_CHANNEL=ib", "GOMPI_STATS=1", "GOMPI_IB_PROVIDER=" + cmp.Or(os.Getenv("GOMPI_IB_PROVIDER"), "soft")},
	}
	if err := os.WriteFile(p.path+".c", source, 0o600); err != nil {
		return p, err
	}
	mpicc := exec.Command(filepath.Join(prefix, "bin", "mpicc"), "-O2", "-Wall", "-Wextra", "-Werror", "-o", p.path, p.path+".c")
	if out, err := mpicc.CombinedOutput(); err != nil {
		return p, fmt.Errorf("%v: %w\n%s", mpicc, err, out)
	}
	return p, nil
}

// With returns the program with more settings.
func (p Program) With(env ...string) Program {
	p.Env = slices.Concat(p.Env, env)
	return p
}

// The patterns of traffic.
const (
	PingPong = "ping-pong"
	OneWay   = "one-way"
)

// Run returns the report of every rank of one job.
func (p Program) Run(ranks int, pattern string, bytes, times int) (map[int]Report, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.mpiexec, "-n", strconv.Itoa(ranks), p.path, pattern, strconv.Itoa(bytes), strconv.Itoa(times))
	cmd.Env, cmd.WaitDelay = append(os.Environ(), p.Env...), 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	out, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%v: %w\n%s", cmd, cmp.Or(ctx.Err(), err), out)
	}
	reports := Parse(string(out))
	if len(reports) != ranks {
		return nil, fmt.Errorf("%v: not every rank has reported on ib:\n%s", cmd, out)
	}
	return reports, nil
}

// PerMessage returns what one more message of a ping-pong costs its sender and
// its receiver together. It is the difference between two jobs, so start-up cancels out.
func (p Program) PerMessage(bytes int) (map[string]float64, error) {
	const few, more = 8, 128 // round trips
	counts := map[string]float64{}
	for times, sign := range map[int]float64{few: -1, few + more: 1} {
		reports, err := p.Run(2, PingPong, bytes, times)
		if err != nil {
			return nil, err
		}
		for _, r := range reports {
			for name, n := range r.Counts {
				counts[name] += sign * float64(n) / (2 * more) // exact, as this is a power of two
			}
		}
	}
	return counts, nil
}

// WithPeers returns the report of a rank that has traded small messages with so many others.
func (p Program) WithPeers(peers int) (Report, error) {
	reports, err := p.Run(peers+1, PingPong, 4<<10, 2)
	return reports[0], err
}
