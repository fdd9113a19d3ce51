package tool

import "gompi/impl/ch3"

// Class says how a performance variable behaves.
type Class uint8

// A Level is continuous and read-only. The others are sums, which each handle
// keeps for itself: from zero, and only while it is started.
const (
	Level Class = iota
	Counter
	Aggregate
)

// Meter describes a performance variable.
type Meter struct {
	Name, Help string
	Class      Class
	category   string
	read       func(ch3.Counters) int
}

// The queues have MPICH's names, which tools look for.
var meters = []Meter{
	{
		"posted_recvq_length", "Receives that wait for a message.",
		Level, "queues", func(c ch3.Counters) int { return c.Posted },
	},
	{
		"unexpected_recvq_length", "Messages that wait for a receive.",
		Level, "queues", func(c ch3.Counters) int { return c.Unexpected },
	},
	{
		"shm_messages_sent", "Messages sent to other processes of this host, including those of collectives.",
		Counter, "traffic", func(c ch3.Counters) int { return c.MessagesSent },
	},
	{
		"shm_messages_received", "Messages that arrived from other processes of this host, including those of collectives.",
		Counter, "traffic", func(c ch3.Counters) int { return c.MessagesReceived },
	},
	{
		"shm_bytes_sent", "Bytes of data under way or delivered to other processes of this host.",
		Aggregate, "traffic", func(c ch3.Counters) int { return c.BytesSent },
	},
	{
		"shm_bytes_received", "Bytes of data in matched messages from other processes of this host.",
		Aggregate, "traffic", func(c ch3.Counters) int { return c.BytesReceived },
	},
}

// Meters lists the performance variables by index.
func (t *Interface) Meters() []Meter { return meters }

// MeterIndex is MPI_T_pvar_get_index. The binding compares the class.
func (t *Interface) MeterIndex(name string) (int, error) {
	return find(meters, func(m Meter) bool { return m.Name == name })
}

// AllHandles is MPI_T_PVAR_ALL_HANDLES.
const AllHandles Handle = -1

// Session holds the handles of one experiment.
type Session map[Handle]*reading

// A reading is a performance variable in use.
type reading struct {
	Meter
	running bool
	value   int // while running, less the meter's own value
}

func (r *reading) get(now ch3.Counters) int {
	if r.running {
		return r.value + r.read(now)
	}
	return r.value
}

func (r *reading) set(now ch3.Counters, value int, running bool) {
	if r.value, r.running = value, running; running {
		r.value -= r.read(now)
	}
}

// OpenSession is MPI_T_pvar_session_create.
func (t *Interface) OpenSession() Handle {
	h := t.newHandle()
	t.sessions[h] = Session{}
	return h
}

// CloseSession is MPI_T_pvar_session_free. It frees the session's handles too.
func (t *Interface) CloseSession(session Handle) error {
	if t.sessions[session] == nil {
		return ErrInvalidSession
	}
	delete(t.sessions, session)
	return nil
}

// OpenMeter is MPI_T_pvar_handle_alloc.
func (t *Interface) OpenMeter(session Handle, index int) (Handle, error) {
	if t.sessions[session] == nil {
		return 0, ErrInvalidSession
	}
	m, err := At(meters, index)
	if err != nil {
		return 0, err
	}
	h := t.newHandle()
	t.sessions[session][h] = &reading{Meter: m, running: m.Class == Level}
	return h, nil
}

// CloseMeter is MPI_T_pvar_handle_free.
func (t *Interface) CloseMeter(session, h Handle) error {
	_, err := t.reading(session, h)
	delete(t.sessions[session], h)
	return err
}

func (t *Interface) reading(session, h Handle) (*reading, error) {
	switch s := t.sessions[session]; {
	case s == nil:
		return nil, ErrInvalidSession
	case s[h] == nil:
		return nil, ErrInvalidHandle
	default:
		return s[h], nil
	}
}

// change applies f to one sum, or to all of a session's. One level gets the refusal.
func (t *Interface) change(session, h Handle, refusal Error, f func(*reading, ch3.Counters)) error {
	now := t.proc.Counters()
	if s := t.sessions[session]; s != nil && h == AllHandles {
		for _, r := range s {
			if r.Class != Level {
				f(r, now)
			}
		}
		return nil
	}
	r, err := t.reading(session, h)
	switch {
	case err != nil:
		return err
	case r.Class == Level:
		return refusal
	}
	f(r, now)
	return nil
}

// SetRunning is MPI_T_pvar_start or MPI_T_pvar_stop. It accepts AllHandles.
func (t *Interface) SetRunning(session, h Handle, running bool) error {
	return t.change(session, h, ErrNoStartStop, func(r *reading, now ch3.Counters) { r.set(now, r.get(now), running) })
}

// Reset is MPI_T_pvar_reset. It accepts AllHandles.
func (t *Interface) Reset(session, h Handle) error {
	return t.change(session, h, ErrNoWrite, func(r *reading, now ch3.Counters) { r.set(now, 0, r.running) })
}

// Read is MPI_T_pvar_read.
func (t *Interface) Read(session, h Handle) (value int, class Class, err error) {
	r, err := t.reading(session, h)
	if err != nil {
		return 0, 0, err
	}
	return r.get(t.proc.Counters()), r.Class, nil
}

// Exchange serves MPI_T_pvar_write and MPI_T_pvar_readreset. It stores what
// value returns, which it calls only for a sum, and returns the old value.
func (t *Interface) Exchange(session, h Handle, value func() int) (old int, err error) {
	if _, err := t.reading(session, h); err != nil {
		return 0, err
	}
	err = t.change(session, h, ErrNoWrite, func(r *reading, now ch3.Counters) {
		old = r.get(now)
		r.set(now, value(), r.running)
	})
	return old, err
}
