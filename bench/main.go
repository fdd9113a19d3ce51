// Command bench builds one C program against gompi and other MPI libraries,
// runs them in alternation, and prints their times and ratios as Markdown.
package main

import (
	"cmp"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

//go:embed src/bench.c
var benchSource []byte

type options struct {
	prefix, peers   string
	install         bool // peers that are missing
	rows, libraries string
	rounds          int
	budget          time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.prefix, "prefix", cmp.Or(os.Getenv("TEST_PREFIX"), "build"), "the `folder` gompi is built or installed in")
	flag.StringVar(&o.peers, "peers", os.Getenv("BENCH_PEERS"),
		"a `folder` holding the prefixes mpich and openmpi (default $BENCH_PEERS, or else install them in the user's cache)")
	flag.StringVar(&o.rows, "rows", "*", "the rows to measure, as comma-separated `patterns` such as latency-*,barrier")
	flag.StringVar(&o.libraries, "libs", "*", "the libraries to run, as `patterns` among gompi, mpich, openmpi and ucx")
	flag.IntVar(&o.rounds, "rounds", 5, "how often each library runs each row")
	flag.DurationVar(&o.budget, "time", 100*time.Millisecond, "about how long a row runs in one round")
	flag.Parse()
	if err := run(&o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o *options) (err error) {
	if flag.NArg() > 0 || o.rounds < 1 || o.budget <= 0 {
		return errors.New("give only flags, with -rounds and -time above 0; -h lists them")
	}
	rows, err := choose(allRows, func(r row) string { return r.name }, o.rows)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	libs, err := choose(libraries(), func(l *library) string { return l.name }, o.libraries)
	if err != nil {
		return fmt.Errorf("-libs: %w", err)
	}
	if err := o.resolveFolders(); err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "gompi-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	libs, notes, err := prepareAll(o, libs, work)
	if err != nil {
		return err
	}

	results, failures := measure(o, rows, libs)
	writeTable(os.Stdout, rows, libs, results)
	fmt.Printf("\nMedians of %d rounds, on 2 ranks unless stated; 8 ranks share %d cores. "+
		"Ratios are taken within each round, and the spread is their range.\n%s", o.rounds, benchCores, notes)
	return failures
}

func (o *options) resolveFolders() (err error) {
	if o.install = o.peers == ""; o.install {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w: use -peers", err)
		}
		o.peers = filepath.Join(cache, "gompi", "peers")
	}
	if o.peers, err = filepath.Abs(o.peers); err != nil {
		return err
	}
	o.prefix, err = filepath.Abs(o.prefix)
	return err
}

// prepareAll returns the libraries that can run, and a note on each peer that cannot.
func prepareAll(o *options, libs []*library, work string) (ready []*library, notes string, err error) {
	source := filepath.Join(work, "bench.c")
	if err := os.WriteFile(source, benchSource, 0o600); err != nil {
		return nil, "", err
	}
	for _, l := range libs {
		switch err := l.prepare(o, source, work); {
		case err == nil:
			ready = append(ready, l)
		case l.name == gompi:
			return nil, "", err
		default:
			notes += fmt.Sprintf("\n%s was not measured: %v\n", l.title, err)
		}
	}
	if len(ready) == 0 {
		return nil, "", errors.New("nothing can run:" + notes)
	}
	return ready, notes, nil
}

// measure returns the samples by row name. Libraries take turns job by job, and
// a different one goes first in each round.
func measure(o *options, rows []row, libs []*library) (results map[string]samples, failures error) {
	results = map[string]samples{}
	for _, r := range rows {
		results[r.name] = samples{}
	}
	for round := range o.rounds {
		fmt.Fprintf(os.Stderr, "Round %d of %d\n", round+1, o.rounds)
		first := round % len(libs)
		for _, job := range jobs(rows) {
			for _, l := range slices.Concat(libs[first:], libs[:first]) {
				failedBefore := len(results[job[0].name][l.name]) < round
				if failedBefore || !job[0].runsOn(l) {
					continue
				}
				times, err := l.runJob(job, o.budget)
				failures = errors.Join(failures, err)
				for _, r := range job {
					if s := results[r.name]; err == nil {
						s[l.name] = append(s[l.name], times[r.name])
					} else {
						delete(s, l.name)
					}
				}
			}
		}
	}
	return results, failures
}
