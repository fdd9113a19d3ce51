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

// emptyJob is the row that is timed from outside, launcher and all.
const emptyJob = "empty-job"

// threaded is the row that needs MPI_THREAD_MULTIPLE, for two threads a rank.
const threaded = "threads-8"

// longReverse shows how gompi's matching scales. Peers that search a list would take minutes.
const longReverse = "reverse-100k"

func (r row) needsOwnJob() bool {
	return r.name == emptyJob || r.name == threaded || r.name == longReverse
}

func (r row) runsOn(l *library) bool { return r.name != longReverse || l.name == gompi }

// busyThreads is how many threads of the job want a core.
func (r row) busyThreads() int {
	if r.name == threaded {
		return 2 * r.ranks
	}
	return r.ranks
}

var allRows = []row{
	{"latency-8", "latency, 8 B", 2, 1.5},
	{"exchange-8", "8 B exchange after 1 ms of computation", 2, 2},
	{"latency-4k", "latency, 4 KiB", 2, 0},
	{"latency-64k", "latency, 64 KiB", 2, 0},
	{"latency-strided", "latency, 8,192 doubles at stride 4", 2, 0},
	{"rate-8", "per 8 B message, 64 in flight", 2, 0},
	{"stream-1m", "per 1 MiB message, 8 in flight", 2, 1.1},
	{"barrier", "barrier", 2, 0},
	{"allreduce-8", "allreduce, 8 B", 2, 1.5},
	{"allreduce-1m", "allreduce, 1 MiB", 2, 0},
	{"bcast-1m", "broadcast, 1 MiB", 2, 0},
	{"alltoall-64k", "alltoall, 64 KiB", 2, 0},
	{"reverse", "per message, 10,000 received in reverse", 2, 0},
	{longReverse, "per message, 100,000 received in reverse", 2, 0},
	{"overlap-4m", "sending 4 MiB to a rank that computes for 2 ms", 2, 0},
	{threaded, "per 8 B message, 2 threads a rank", 2, 0},
	{"crowded-barrier", "barrier, 8 ranks", 8, 1},
	{"crowded-allreduce-8", "allreduce, 8 B, 8 ranks", 8, 1},
	{"crowded-alltoall-1k", "alltoall, 1 KiB, 8 ranks", 8, 0},
	{emptyJob, "empty job", 2, 0.25},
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
			return g[0].ranks == r.ranks && !g[0].needsOwnJob() && !r.needsOwnJob()
		})
		if i < 0 {
			groups = append(groups, []row{r})
		} else {
			groups[i] = append(groups[i], r)
		}
	}
	return groups
}
