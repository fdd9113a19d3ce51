package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSoakRunsOnlyByName(t *testing.T) {
	for patterns, want := range map[string]bool{"*": false, "s*": false, "soak": true, "barrier,soak": true} {
		if rows, err := chooseRows(patterns); err != nil || slices.Contains(rows, soakRow) != want {
			t.Errorf("%q gave %v, %v", patterns, rows, err)
		}
	}
	if rows, err := chooseRows("so*"); err == nil {
		t.Errorf("got %v", rows)
	}
}

func TestSoakTable(t *testing.T) {
	libs := libraries()
	var got strings.Builder
	writeSoak(&got, []*soaked{
		{libs[0], histogram{{0.2, 5000}, {0.3, 4990}, {9, 9}, {700, 1}}, histogram{{3000, 7}}, footprint{10240, 10240, 2}, footprint{12288, 20480, 9}, -1},
		{libs[1], histogram{{0.4, 998}, {0.6, 2}}, histogram{{4000, 1}, {5000, 1}}, footprint{2048, 2048, 0}, footprint{2048, 3072, 0}, 0},
	})
	const want = `| soak | gompi | MPICH |
|---|--:|--:|
| round trips of 8 B | 10000 | 1000 |
| latency, p50, µs | 0.200 | 0.400 |
| latency, p99, µs | 0.300 | 0.400 |
| latency, p99.9, µs | 0.300 | 0.600 |
| latency, p99.99, µs | 9.00 | 0.600 |
| latency, max, µs | 700 | 0.600 |
| cycles of all the traffic | 7 | 2 |
| cycle, p50, µs | 3000 | 4000 |
| cycle, p99, µs | 3000 | 5000 |
| cycle, p99.9, µs | 3000 | 5000 |
| cycle, p99.99, µs | 3000 | 5000 |
| cycle, max, µs | 3000 | 5000 |
| resident MiB after the warm-up | 10.0 | 2.00 |
| resident MiB at the end | 12.0 | 2.00 |
| resident MiB at the peak | 20.0 | 3.00 |
| garbage collections after the warm-up | 7 |  |

gompi's peak memory at the end is 2.00 of that after the warm-up (goal 1.1 **missed**).
Its p99.9 of latency is 0.50 of the best peer's (goal 1 met).
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestSoakRuns(t *testing.T) {
	results, err := measureSoak(time.Millisecond, []*library{built(t)})
	if err != nil || len(results) != 1 {
		t.Fatalf("got %v, %v", results, err)
	}
	s := results[0]
	const tripsInCycle = 13 * 100
	if s.cycles.total() < 1 || s.trips.total() != tripsInCycle*s.cycles.total() {
		t.Errorf("%g cycles made %g round trips", s.cycles.total(), s.trips.total())
	}
	if s.counter == 0 || s.warm.residentKiB < 1024 || s.end.peakKiB < 1024 {
		t.Errorf("the counter is at %d, and the footprint went from %+v to %+v", s.counter, s.warm, s.end)
	}
}

// With a clock that advances by 15,259 ns at each reading, every latency is half that.
func TestSoakRecordsHalfOfEachRoundTrip(t *testing.T) {
	results, err := measureSoak(time.Millisecond, []*library{faulty(t, `#include <time.h>
// Hidden, so that the library keeps the real one.
__attribute__((visibility("hidden"))) int clock_gettime(clockid_t clock, struct timespec *t) {
    static _Thread_local long readings;
    (void)clock;
    *t = (struct timespec){0, ++readings * 15259};
    return 0;
}`)})
	if err != nil || len(results) != 1 {
		t.Fatalf("got %v, %v", results, err)
	}
	if got, want := results[0].trips, (histogram{{7.629, 1300}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
