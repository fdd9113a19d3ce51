// Command bench builds one C program against gompi and other MPI libraries,
// runs them in alternation, and prints their times and ratios as Markdown.
package main

import (
	"cmp"
	"embed"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

//go:embed src
var sources embed.FS

type options struct {
	prefix, peers   string
	install         bool // peers that are missing
	rows, libraries string
	sizes           string
	rounds          int
	plots, disk     string
	budget, soak    time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.prefix, "prefix", cmp.Or(os.Getenv("TEST_PREFIX"), "build"), "the `folder` gompi is built or installed in")
	flag.StringVar(&o.peers, "peers", os.Getenv("BENCH_PEERS"),
		"a `folder` holding the prefixes mpich and openmpi (default $BENCH_PEERS, or else install them in the user's cache)")
	flag.StringVar(&o.rows, "rows", "*", "the rows to measure, as comma-separated `patterns` such as latency-*,barrier,sweep,ib-*; soak and rounds-all run only if named")
	flag.StringVar(&o.sizes, "sizes", "1-64M", "the sweep's sizes, as a `list` such as 100,4K-64K")
	flag.StringVar(&o.libraries, "libs", "*", "the libraries to run, as `patterns` among gompi, mpich, openmpi and ucx")
	flag.IntVar(&o.rounds, "rounds", 5, "how often each library runs each row")
	flag.DurationVar(&o.budget, "time", 100*time.Millisecond, "about how long a row runs in one round; a size of the sweep gets a fifth of it")
	flag.DurationVar(&o.soak, "soak", 10*time.Minute, "how long each library runs in the row soak")
	flag.StringVar(&o.plots, "plots", "", "the `folder` for the sweep's plots (default plots, within -prefix)")
	flag.StringVar(&o.disk, "disk", "/var/tmp", "a `folder` with 4 GiB free, on the disk that the row checkpoint is to measure")
	flag.Parse()
	if err := run(&o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o *options) (err error) {
	if flag.NArg() > 0 || o.rounds < 1 || o.budget <= 0 || o.soak < time.Millisecond {
		return errors.New("give only flags, with -rounds and -time above 0 and -soak at least 1ms; -h lists them")
	}
	rows, err := chooseRows(o.rows)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	libs, err := choose(libraries(), func(l *library) string { return l.name }, o.libraries)
	if err != nil {
		return fmt.Errorf("-libs: %w", err)
	}
	protocolSwitches, err := switches(os.Environ())
	if err != nil {
		return err
	}
	sizes, err := chooseSizes(sweepSizes(protocolSwitches), o.sizes)
	if err != nil {
		return fmt.Errorf("-sizes: %w", err)
	}
	if err := o.resolveFolders(); err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "gompi-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	timed := slices.DeleteFunc(slices.Clone(rows), row.counts)
	if len(timed) > 0 {
		err = compareTimes(o, timed, sizes, libs, work)
	}
	if counted := rows[len(timed):]; len(counted) > 0 && libs[0].name == gompi {
		err = errors.Join(err, writeCounts(os.Stdout, counted, o, work))
	} else if len(timed) == 0 {
		err = errors.New("these rows are gompi's alone, and -libs leaves it out")
	}
	return err
}

func compareTimes(o *options, rows []row, sizes []int, libs []*library, work string) (failures error) {
	libs, notes, err := prepareAll(o, libs, work)
	if err != nil {
		return err
	}
	if plain := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.Contains(allRows, r) }); len(plain) > 0 {
		var results map[string]samples
		results, failures = measure(o, plain, libs, work)
		writeTable(os.Stdout, plain, libs, results)
		writeFloor(os.Stdout, plain, results)
		fmt.Printf("\nMedians of %d rounds, on 2 ranks unless stated; more share %d cores. "+
			"Ratios are taken within each round, and the spread is their range.\n\n", o.rounds, benchCores)
	}
	if slices.Contains(rows, sweepRow) {
		points, err := measureSweep(o, sizes, libs)
		writeSweep(os.Stdout, points)
		paths, plotErr := drawPlots(cmp.Or(o.plots, filepath.Join(o.prefix, "plots")), points, libs)
		for _, path := range paths {
			fmt.Fprintln(os.Stderr, "Drew", path)
		}
		fmt.Println()
		failures = errors.Join(failures, err, plotErr)
	}
	if slices.Contains(rows, soakRow) {
		results, err := measureSoak(o.soak, libs)
		writeSoak(os.Stdout, results)
		failures = errors.Join(failures, err)
	}
	fmt.Print(notes)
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
	if err := os.CopyFS(work, sources); err != nil {
		return nil, "", err
	}
	for _, l := range libs {
		switch err := l.prepare(o, work); {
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
func measure(o *options, rows []row, libs []*library, work string) (results map[string]samples, failures error) {
	results = map[string]samples{}
	for _, r := range rows {
		results[r.name] = samples{}
	}
	if len(floorRows(rows)) > 0 {
		if err := buildRing(work); err != nil {
			return results, err
		}
	}
	for round := range o.rounds {
		fmt.Fprintf(os.Stderr, "Round %d of %d\n", round+1, o.rounds)
		for _, job := range jobs(rows) {
			if floor := floorRows(job); len(floor) > 0 {
				err := sample(results, floor, bareRing, round, func() (map[string]float64, error) { return runRing(work, floor, o.budget) })
				failures = errors.Join(failures, err)
			}
			for _, l := range rotated(libs, round) {
				if job[0].runsOn(l) {
					err := sample(results, job, l.name, round, func() (map[string]float64, error) { return l.runJob(job, o.budget) })
					failures = errors.Join(failures, err)
				}
			}
		}
	}
	return results, failures
}

// sample adds a round's times to the results under a name. A job that has failed,
// or was given up in the first round, is not run again.
func sample(results map[string]samples, job []row, name string, round int, run func() (map[string]float64, error)) error {
	earlier := results[job[0].name][name]
	if len(earlier) < round {
		return nil
	}
	if round > 0 && math.IsInf(earlier[0], 1) {
		results[job[0].name][name] = append(earlier, earlier[0])
		return nil
	}
	times, err := run()
	for _, r := range job {
		if s := results[r.name]; err == nil {
			s[name] = append(s[name], times[r.name])
		} else {
			delete(s, name)
		}
	}
	return err
}
