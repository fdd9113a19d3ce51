package launch

import (
	"cmp"
	"strings"
	"sync"

	"gompi/impl/control"
	"gompi/impl/param"
	"gompi/impl/protocol/profile"
)

// profiling returns what any of the job's programs asks for.
func (j *Job) profiling() (wanted param.Profiling) {
	for _, p := range j.Programs {
		if Getenv(p.Env, "GOMPI_PROFILE") != "" || Getenv(p.Env, "GOMPI_TRACE") != "" {
			settings, _, _ := param.Load(p.Env) // mpiexec has refused a bad one
			wanted = param.Profiling{Profile: wanted.Profile || settings.Profile, Trace: cmp.Or(wanted.Trace, settings.Trace)}
		}
	}
	return wanted
}

// collector gathers the ranks' events in mpiexec. It works beside the supervisor, since it may wait for a disk.
type collector struct {
	mu      sync.Mutex
	sources map[life]*witness
	figures *figures
	trace   *traceFile // nil without --trace
}

// witness is what is known of one life of a rank.
type witness struct {
	decoder     profile.Decoder
	host, clock string
	began       int64
	functions   map[uint32]string
}

// serveProfile acts in mpiexec on a note, and reports whether it knows the topic.
func (s *supervisor) serveProfile(n control.Note) bool {
	if n.Topic != control.Events && n.Topic != control.ClockRead || uint(n.Rank) >= uint(s.plan.Size()) {
		return false
	}
	p, from := &s.profiler, life{n.Rank, n.Code}
	if p.collector == nil {
		p.collector = &collector{sources: map[life]*witness{}, figures: newFigures(s.plan.Size()), trace: s.plan.trace}
	}
	c := p.collector
	if n.Topic == control.Events {
		go func() {
			c.take(from, []byte(n.Data))
			s.post(func() {
				s.tell(n.Rank, control.Note{Topic: control.EventsTaken, Code: n.Code, Data: control.Pack(p.now())})
			})
		}()
	} else if read, err := control.Unpack[clockReadings](n); err == nil && c.trace != nil {
		c.trace.clocks.add(n.Rank, read.Mpiexec, read.Host, p.now())
	}
	return true
}

func (c *collector) take(from life, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	src := c.sources[from]
	if src == nil {
		src = &witness{functions: map[uint32]string{}}
		c.sources[from] = src
	}
	src.decoder.Decode(data, func(e *profile.Event, name string) {
		switch e.Kind {
		case profile.HostName:
			src.host = name
		case profile.ClockName:
			src.clock = name
		case profile.CallName:
			src.functions[e.Number] = name
		case profile.Call, profile.Unfinished:
			src.began = min(cmp.Or(src.began, e.Start), e.Start)
		case profile.Total, profile.Waited, profile.Span:
			c.figures.add(from.rank, e, src.functions[e.Number])
		}
	})
	if c.trace != nil && len(data) > 0 {
		c.trace.keep(from, data)
	}
}

// concludeProfile writes the trace and prints the profile, however the job has ended.
func (s *supervisor) concludeProfile() {
	wanted := s.plan.profiling()
	if !wanted.Profile && s.plan.trace == nil || s.plan.Spawned && s.profiler.collector == nil {
		return
	}
	c := cmp.Or(s.profiler.collector, &collector{trace: s.plan.trace})
	c.mu.Lock()
	defer c.mu.Unlock()
	var news []string
	if len(c.sources) == 0 {
		news = append(news, "nothing was measured, since no rank has started MPI with gompi's library")
	} else if wanted.Profile {
		news = append(news, c.figures.report())
	}
	if c.trace != nil {
		s.profiler.now()
		remark, err := c.trace.write(c.sources, s.profiler.clockName)
		if err != nil {
			remark, s.code = err.Error(), cmp.Or(s.code, ExitFailure)
		}
		if remark != "" {
			news = append(news, remark)
		}
	}
	if s.lastWords != "" {
		news = append(news, s.lastWords)
	}
	// The job's fate is settled, whatever comes meanwhile, such as its timeout.
	code := s.code
	s.lastWords = ""
	s.announce(strings.Join(news, "\nmpiexec: "))
	s.serveWhile(func() bool { return s.announced > 0 })
	s.code, s.lastWords = code, ""
}
