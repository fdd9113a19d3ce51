package soft

import (
	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

const (
	remoteAccess = verbs.RemoteWrite | verbs.RemoteRead | verbs.RemoteAtomic
	knownAccess  = remoteAccess | verbs.LocalWrite | verbs.BindWindows | verbs.OnDemand
	// remoteChanges need LocalWrite.
	remoteChanges = verbs.RemoteWrite | verbs.RemoteAtomic
	// A key is an index, and a tag of this many bits.
	tagBits = 8
)

type domain struct {
	device *device
	users  int
	closed bool
}

func (d *device) NewDomain() (verbs.Domain, error) {
	d.enter()
	defer d.mu.Unlock()
	if err := d.usable(); err != nil {
		return nil, err
	}
	d.users++
	return &domain{device: d}, nil
}

func (o *domain) usable() error {
	if o.closed {
		return errClosed("protection domain")
	}
	return o.device.usable()
}

func (o *domain) Close() error {
	o.device.enter()
	defer o.device.mu.Unlock()
	if err := retire("protection domain", &o.closed, o.users); err != nil {
		return err
	}
	o.device.users--
	return nil
}

// grant is what a key allows.
type grant struct {
	domain *domain
	key    uint32 // the remote one
	at     mem.Addr
	n      int
	access verbs.Access
	closed bool

	isWindow bool
	pair     *pair   // that a window is bound to
	region   *region // likewise
}

// localKey differs from the remote one, so that mixing them up shows.
func (g *grant) localKey() uint32 { return g.key ^ 0x80 }

func (g *grant) covers(at mem.Addr, n int, access verbs.Access) bool {
	return g.access&access == access && n >= 0 && n <= g.n && at >= g.at && at-g.at <= mem.Addr(g.n-n)
}

// issue gives a grant its key. Indices come round only after millions, so an old key opens nothing.
func (o *domain) issue(g *grant) {
	d := o.device
	for {
		if d.lastKey += 1 << tagBits; d.lastKey>>tagBits != 0 && d.grants[d.lastKey>>tagBits] == nil {
			break
		}
	}
	g.domain, g.key = o, d.lastKey
	d.grants[g.key>>tagBits] = g
	o.users++
}

func (g *grant) withdraw() {
	delete(g.domain.device.grants, g.key>>tagBits)
	g.domain.users--
}

// allowsLocal checks a span's key. An empty span needs none.
func (o *domain) allowsLocal(s verbs.Span, access verbs.Access) bool {
	if s.N == 0 {
		return true
	}
	g := o.device.grants[s.Key>>tagBits]
	return g != nil && g.domain == o && !g.isWindow && g.localKey() == s.Key && g.covers(s.At, s.N, access)
}

// allowsRemote checks a key that has come in on a pair.
func (p *pair) allowsRemote(key uint32, at mem.Addr, n int, access verbs.Access) bool {
	if n == 0 {
		return true
	}
	g := p.device.grants[key>>tagBits]
	return g != nil && g.domain == p.domain && g.key == key && (!g.isWindow || g.pair == p) && g.covers(at, n, access)
}

type region struct {
	grant
	pinned  int // bytes
	windows int
}

func (o *domain) Register(at mem.Addr, n int, access verbs.Access) (verbs.Region, error) {
	d := o.device
	if err := o.admit(at, n, access); err != nil {
		return nil, err
	}
	r := &region{grant: grant{at: at, n: n, access: access}}
	var err error
	if access&verbs.OnDemand == 0 {
		// This may take long, so traffic goes on meanwhile.
		if r.pinned, err = d.provider.pin(at, n, access&(verbs.LocalWrite|verbs.BindWindows) != 0); err != nil {
			return nil, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err = o.usable(); err != nil {
		d.provider.unpin(r.pinned)
		return nil, err
	}
	o.issue(&r.grant)
	return r, nil
}

func (o *domain) admit(at mem.Addr, n int, access verbs.Access) error {
	d := o.device
	d.enter()
	defer d.mu.Unlock()
	switch {
	case n <= 0 || n > maxRegion || at.Plus(n+unix.Getpagesize()) < at:
		return refuse(unix.EINVAL, "a region cannot have %d bytes at %#x", n, at)
	case access&^knownAccess != 0:
		return refuse(unix.EINVAL, "access %#x has unknown flags", access)
	case access&remoteChanges != 0 && access&verbs.LocalWrite == 0:
		return refuse(unix.EINVAL, "remote writes and atomics need local write access")
	case access&verbs.OnDemand != 0 && d.faults.noOnDemand:
		return refuse(unix.EOPNOTSUPP, "the device has no on-demand paging")
	}
	d.tally.registrations++
	if nth := d.tally.registrations - sparedRegistrations; d.faults.refuseEvery != 0 && nth > 0 && nth%d.faults.refuseEvery == 0 {
		return refuse(unix.EFAULT, "GOMPI_IB_SOFT_FAULTS refuses this registration")
	}
	return o.usable()
}

func (r *region) Keys() (local, remote uint32) { return r.localKey(), r.key }

func (r *region) Close() error {
	d := r.domain.device
	d.enter()
	defer d.mu.Unlock()
	if err := retire("region", &r.closed, r.windows); err != nil {
		return err
	}
	r.withdraw()
	d.provider.unpin(r.pinned)
	return nil
}

type window struct {
	grant
	first uint32
}

func (o *domain) NewWindow() (verbs.Window, error) {
	o.device.enter()
	defer o.device.mu.Unlock()
	if o.device.faults.noWindows {
		return nil, refuse(unix.EOPNOTSUPP, "the device has no memory windows")
	}
	if err := o.usable(); err != nil {
		return nil, err
	}
	w := &window{grant: grant{isWindow: true}}
	o.issue(&w.grant)
	w.first = w.key
	return w, nil
}

func (w *window) Key() uint32 { return w.first }

func (w *window) Close() error {
	w.domain.device.enter()
	defer w.domain.device.mu.Unlock()
	if err := retire("window", &w.closed, 0); err != nil {
		return err
	}
	w.unbind()
	w.withdraw()
	return nil
}

func (g *grant) unbind() {
	if g.region != nil {
		g.region.windows--
	}
	g.pair, g.region, g.n, g.access = nil, nil, 0, 0
}

func (p *pair) bind(work *verbs.Work) verbs.Status {
	w, _ := work.Window.(*window)
	r, _ := work.Region.(*region)
	needed := verbs.BindWindows
	if work.Access&remoteChanges != 0 {
		needed |= verbs.LocalWrite
	}
	if w == nil || r == nil || w.domain != p.domain || r.domain != p.domain || w.closed || r.closed || w.pair != nil ||
		work.RemoteKey>>tagBits != w.key>>tagBits || work.Access&^remoteAccess != 0 || !r.covers(work.Local.At, work.Local.N, needed) {
		return verbs.BindFailed
	}
	w.key, w.at, w.n, w.access, w.pair, w.region = work.RemoteKey, work.Local.At, work.Local.N, work.Access, p, r
	r.windows++
	return verbs.Success
}

func (p *pair) invalidate(key uint32) verbs.Status {
	g := p.device.grants[key>>tagBits]
	if g == nil || !g.isWindow || g.domain != p.domain || g.key != key || g.pair != nil && g.pair != p {
		return verbs.LocalOperation
	}
	g.unbind()
	return verbs.Success
}
