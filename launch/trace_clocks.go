package launch

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// clockSample is one round trip to a host: when its clock read at, mpiexec's was
// ahead by lead, give or take half the trip.
type clockSample struct{ at, lead, trip int64 }

// clockSamples has, for each rank, the quickest trip in each period.
type clockSamples map[int][]clockSample

const samplePeriod = int64(5 * time.Second)

func (c *clockSamples) add(rank int, asked, read, answered int64) {
	if *c == nil {
		*c = clockSamples{}
	}
	(*c)[rank] = keepQuickest((*c)[rank], clockSample{read, asked + (answered-asked)/2 - read, answered - asked})
}

func keepQuickest(samples []clockSample, s clockSample) []clockSample {
	last := len(samples) - 1
	if last < 0 || samples[last].at/samplePeriod != s.at/samplePeriod {
		return append(samples, s)
	}
	if s.trip < samples[last].trip {
		samples[last] = s
	}
	return samples
}

// hostClock turns a host's readings into mpiexec's.
type hostClock struct {
	clockSample
	drift float64
}

// fitClock draws a line through the quickest trips of the run's first and last thirds.
func fitClock(samples []clockSample) *hostClock {
	if len(samples) == 0 {
		return new(hostClock)
	}
	slices.SortFunc(samples, func(a, b clockSample) int { return cmp.Compare(a.at, b.at) })
	quickest := func(among []clockSample) clockSample {
		return slices.MinFunc(among, func(a, b clockSample) int { return cmp.Compare(a.trip, b.trip) })
	}
	third := (len(samples) + 2) / 3
	early, late := quickest(samples[:third]), quickest(samples[len(samples)-third:])
	if change := late.lead - early.lead; max(change, -change) > (early.trip+late.trip)/2 && late.at > early.at {
		return &hostClock{early, float64(change) / float64(late.at-early.at)}
	}
	return &hostClock{clockSample: quickest(samples)} // any drift is lost in the trips' own error
}

func (c *hostClock) convert(reading int64) int64 {
	return reading + c.lead + int64(c.drift*float64(reading-c.at))
}

// timeline places all ranks' readings on one axis, which starts with the first call.
type timeline struct {
	clocks map[int]*hostClock // by rank
	zero   int64
}

func newTimeline(sources map[life]*witness, samples clockSamples, ownClock string, messages *arrows) *timeline {
	pooled := map[string][]clockSample{}
	for from, src := range sources {
		if src.clock != ownClock {
			pooled[src.clock] = append(pooled[src.clock], samples[from.rank]...)
		}
	}
	t, fitted := &timeline{clocks: map[int]*hostClock{}, zero: math.MaxInt64}, map[string]*hostClock{}
	for from, src := range sources {
		if fitted[src.clock] == nil {
			fitted[src.clock] = fitClock(pooled[src.clock])
		}
		t.clocks[from.rank] = fitted[src.clock]
	}
	t.respectCausality(messages, len(fitted))
	for from, src := range sources {
		if src.began != 0 {
			t.zero = min(t.zero, t.clocks[from.rank].convert(src.began))
		}
	}
	return t
}

// respectCausality moves clocks on until no message arrives before it has left.
// The ranks' own network is often much quicker than the way to mpiexec.
func (t *timeline) respectCausality(messages *arrows, clocks int) {
	type pair struct{ from, to *hostClock }
	needs := map[pair]int64{} // the least that to's lead may be over from's
	for a := range messages.whole {
		if p := (pair{t.clocks[int(a.tail.rank)], t.clocks[int(a.head.rank)]}); p.from != p.to {
			need := (p.from.convert(a.tail.time) - p.from.lead) - (p.to.convert(a.head.time) - p.to.lead) + 1
			if most, known := needs[p]; !known || need > most {
				needs[p] = need
			}
		}
	}
	before := map[*hostClock]int64{}
	for p := range needs {
		before[p.to] = p.to.lead
	}
	for range clocks {
		moved := false
		for p, need := range needs {
			if p.to.lead < p.from.lead+need {
				p.to.lead, moved = p.from.lead+need, true
			}
		}
		if !moved {
			return
		}
	}
	for clock, lead := range before { // no shifts can satisfy all messages
		clock.lead = lead
	}
}

func (t *timeline) place(rank int, reading int64) int64 {
	return t.clocks[rank].convert(reading) - t.zero
}
