package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// row is one line of the table. src/bench.c knows it by the same name.
type row struct {
	name, title string
	ranks       int
	goal        float64 // the most gompi may take, as a multiple of the best peer's time; 0 for none
}

// emptyJob starts the names of the rows that are timed from outside, launcher and all.
const emptyJob = "empty-job"

func (r row) isEmptyJob() bool { return strings.HasPrefix(r.name, emptyJob) }

// threaded is the row that needs MPI_THREAD_MULTIPLE, for two threads a rank.
const threaded = "threads-8"

// longReverse shows how gompi's matching scales. Peers that search a list would take minutes.
const longReverse = "reverse-100k"

func (r row) needsOwnJob() bool {
	return r.isEmptyJob() || r.name == threaded || r.name == longReverse
}

// tcpPrefix marks a row that runs as its namesake does, but over loopback TCP.
const tcpPrefix = "tcp-"

func (r row) overTCP() bool { return strings.HasPrefix(r.name, tcpPrefix) }

func (r row) runsOn(l *library) bool { return r.name != longReverse || l.name == gompi }

// busyThreads is how many threads of the job want a core.
func (r row) busyThreads() int {
	if r.name == threaded {
		return 2 * r.ranks
	}
	return r.ranks
}

var allRows = []row{
	{"latency-8", "latency, 8 B", 2, 0.9},
	{"exchange-8", "8 B exchange after 1 ms of computation", 2, 0.9},
	{"latency-4k", "latency, 4 KiB", 2, 0.9},
	{"latency-64k", "latency, 64 KiB", 2, 0.9},
	{"latency-strided", "latency, 8,192 doubles at stride 4", 2, 0.9},
	{"rate-8", "per 8 B message, 64 in flight", 2, 0.9},
	{"stream-1m", "per 1 MiB message, 8 in flight", 2, 0.75},
	{"barrier", "barrier", 2, 0.8},
	{"allreduce-8", "allreduce, 8 B", 2, 0.8},
	{"allreduce-1m", "allreduce, 1 MiB", 2, 0.85},
	{"bcast-1m", "broadcast, 1 MiB", 2, 0.85},
	{"alltoall-64k", "alltoall, 64 KiB", 2, 0.85},
	{"alltoall-fresh-64k", "alltoall, 64 KiB just written", 2, 0.85},
	{"reverse", "per message, 10,000 received in reverse", 2, 2},
	{longReverse, "per message, 100,000 received in reverse", 2, 0},
	{"overlap-4m", "sending 4 MiB to a rank that computes for 2 ms", 2, 0},
	{"put-1m", "put with flush, 1 MiB", 2, 1},
	{"get-1m", "get with flush, 1 MiB", 2, 1},
	{"fetch-and-op", "fetch-and-op with flush", 2, 1},
	{threaded, "per 8 B message, 2 threads a rank", 2, 0},
	{"write-subarray", "collective write of 8 MiB a rank, as a 3-D subarray", 2, 1},
	{"crowded-barrier", "barrier, 8 ranks", 8, 0.7},
	{"crowded-allreduce-8", "allreduce, 8 B, 8 ranks", 8, 0.7},
	{"crowded-alltoall-1k", "alltoall, 1 KiB, 8 ranks", 8, 0.7},
	{"tcp-latency-8", "TCP: latency, 8 B", 2, 0.95},
	{"tcp-latency-64k", "TCP: latency, 64 KiB", 2, 0.95},
	{"tcp-rate-8", "TCP: per 8 B message, 64 in flight", 2, 0.5},
	{"tcp-stream-1m", "TCP: per 1 MiB message, 8 in flight", 2, 0.95},
	{emptyJob, "empty job", 2, 0.2},
	{emptyJob + "-32", "empty job, 32 ranks", 32, 0.2},
}

// These stand for tables of their own.
var sweepRow, soakRow = row{name: "sweep"}, row{name: "soak"}

// chooseRows is choose among all rows. No wildcard stands for the long ones.
func chooseRows(patterns string) ([]row, error) {
	rows, err := choose(slices.Concat(allRows, []row{sweepRow, soakRow}, countRows), func(r row) string { return r.name }, patterns)
	for _, long := range []row{soakRow, allRounds} {
		named := slices.Contains(strings.Split(patterns, ","), long.name)
		if rows = slices.DeleteFunc(rows, func(r row) bool { return r == long && !named }); err == nil && len(rows) == 0 {
			err = fmt.Errorf("%s runs only by its full name", long.name)
		}
	}
	return rows, err
}

// choose returns the items whose names match one of a comma-separated list of patterns.
func choose[T any](all []T, name func(T) string, patterns string) ([]T, error) {
	wanted := map[string]bool{}
	var names []string
	for _, item := range all {
		names = append(names, name(item))
	}
	for pattern := range strings.SplitSeq(patterns, ",") {
		found := false
		for _, n := range names {
			if match, err := path.Match(pattern, n); err == nil && match {
				wanted[n], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("%q matches none of %s", pattern, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted[name(item)] }), nil
}

// jobs groups rows that can share a job, as a peer takes up to seconds to start one.
func jobs(rows []row) [][]row {
	var groups [][]row
	for _, r := range rows {
		i := slices.IndexFunc(groups, func(g []row) bool {
			return g[0].ranks == r.ranks && g[0].overTCP() == r.overTCP() && !g[0].needsOwnJob() && !r.needsOwnJob()
		})
		if i < 0 {
			groups = append(groups, []row{r})
		} else {
			groups[i] = append(groups[i], r)
		}
	}
	return groups
}
