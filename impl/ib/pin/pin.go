// Package pin registers the program's buffers with an adapter, and keeps the
// registrations for as long as they can be trusted.
//
// A registration holds pages, not addresses, so it goes stale when the program
// unmaps or discards them. Private anonymous memory is watched for that with
// userfaultfd. Other memory can lose pages without an event, as when its file is
// truncated: it is registered on demand, which follows the page tables, or else
// anew for each transfer.
package pin

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
	"gompi/impl/param"
)

const (
	// maxEntries spares the adapter's table of regions, which a host's ranks share.
	maxEntries = 4096
	// maxMerged bounds what one miss registers on behalf of earlier ones.
	maxMerged = 4 << 20
)

// Entry is a registration that is held from Acquire to Release.
type Entry struct {
	Region verbs.Region

	span
	access       verbs.Access
	users        int
	cached       bool // in the index; otherwise its last user closes it
	older, newer *Entry
}

// Stats describes a cache.
type Stats struct {
	Registrations int    // made so far
	Bytes         int    // registered now
	Method        string // "userfaultfd", "odp" or "off"
}

// Cache hands out registrations. One thread at a time may call it.
type Cache struct {
	domain   verbs.Domain
	watch    *watch // or nil
	onDemand bool
	page     mem.Addr
	limit    int
	index    index
	idle     list // cached entries without users
	busy     list
	stats    Stats
	failure  error // the first from closing a region
}

// New returns an empty cache. It fails if GOMPI_IB_CACHE forces a method that is not available.
func New(domain verbs.Domain, limits verbs.Limits, s *param.Settings) (*Cache, error) {
	c := &Cache{domain: domain, page: mem.Addr(unix.Getpagesize()), limit: int(s.IBCacheSize), stats: Stats{Method: "off"}}
	if s.IBCache == "off" || c.limit == 0 {
		return c, nil
	}
	if s.IBCache == "odp" && !limits.OnDemand {
		return nil, errors.New("GOMPI_IB_CACHE=odp, but the adapter has no on-demand paging; unset it to use what is available")
	}
	if c.onDemand = limits.OnDemand && s.IBCache != "userfaultfd"; c.onDemand {
		c.stats.Method = "odp"
	}
	// The watch comes first, since an adapter's page fault costs far more than pinning the page.
	if s.IBCache != "odp" {
		var err error
		if c.watch, err = openWatch(c.invalidate); err == nil {
			c.stats.Method = "userfaultfd"
		} else if s.IBCache == "userfaultfd" {
			return nil, fmt.Errorf("GOMPI_IB_CACHE=userfaultfd, but %w; unset it to use what is available", err)
		}
	}
	return c, nil
}

// Acquire returns a registration of at least the n bytes at at, with at least that access.
func (c *Cache) Acquire(at mem.Addr, n int, access verbs.Access) (*Entry, error) {
	exact := span{at, at.Plus(n)}
	pages := span{at &^ (c.page - 1), (exact.end + c.page - 1) &^ (c.page - 1)}
	if n <= 0 || pages.end <= at {
		return nil, fmt.Errorf("%d bytes at %#x are no buffer: %w", n, at, unix.EINVAL)
	}
	if c.watch != nil && !c.watch.settle() {
		return c.register(exact, access)
	}
	if e := c.index.find(pages, access); e != nil {
		if e.users++; e.users == 1 {
			c.idle.remove(e)
			c.busy.add(e)
		}
		return e, nil
	}
	var lasting verbs.Access
	switch {
	case pages.size() > c.limit:
	case c.watch != nil && c.watch.cover(pages):
		// Pinning for writing gives the process pages of its own. One that it shares,
		// with a child or as the zero page, would be replaced at the next store.
		lasting = verbs.LocalWrite
	case c.onDemand:
		lasting = verbs.OnDemand
	}
	if lasting != 0 {
		if e, err := c.admit(pages, access|lasting); err == nil || isShortage(err) {
			return e, err
		}
	}
	return c.register(exact, access)
}

// admit registers pages and caches them.
func (c *Cache) admit(pages span, access verbs.Access) (e *Entry, err error) {
	if merged := c.index.merge(pages, access, int(c.page), min(maxMerged, c.limit)); merged != pages {
		e, _ = c.registerOnce(merged, access) // its other pages may be protected by now, or be too many
	}
	if e == nil {
		if e, err = c.register(pages, access); err != nil {
			return nil, err
		}
	}
	c.index.removeIf(e.span, func(old *Entry) bool { return e.serves(old.span, old.access) }, c.retire)
	c.index.add(e)
	e.cached = true
	c.enforceBounds()
	return e, nil
}

// register evicts for as long as the adapter or the limit on locked memory is short of room.
func (c *Cache) register(s span, access verbs.Access) (*Entry, error) {
	for wanted := s.size(); ; wanted *= 2 {
		e, err := c.registerOnce(s, access)
		if !isShortage(err) || !c.evict(wanted) {
			return e, err
		}
	}
}

func isShortage(err error) bool {
	return errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOSPC)
}

func (c *Cache) registerOnce(s span, access verbs.Access) (*Entry, error) {
	region, err := c.domain.Register(s.start, s.size(), access)
	if err != nil {
		return nil, err
	}
	e := &Entry{Region: region, span: s, access: access, users: 1}
	c.busy.add(e)
	c.stats.Registrations++
	c.stats.Bytes += s.size()
	return e, nil
}

// Release ends one Acquire.
func (c *Cache) Release(e *Entry) {
	c.Sweep()
	if e.users--; e.users != 0 {
		return
	}
	c.busy.remove(e)
	if !e.cached {
		c.deregister(e)
		return
	}
	c.idle.add(e)
	c.enforceBounds()
}

// Sweep lets go of memory that the program has freed, which stays pinned until
// the cache is next called. With nothing to do it makes no system call.
func (c *Cache) Sweep() {
	if c.watch != nil {
		c.watch.drain()
	}
}

// Shed drops every entry that is not in use, to make room for something else
// that locks memory. It reports whether there was one.
func (c *Cache) Shed() bool { return c.evict(c.stats.Bytes) }

// enforceBounds evicts what it can. Entries in use may exceed the bounds.
func (c *Cache) enforceBounds() {
	for (c.stats.Bytes > c.limit || len(c.index.entries) > maxEntries) && c.idle.oldest != nil {
		c.evict(1)
	}
}

// evict frees about so many bytes, least recently used first, and reports whether it freed any.
func (c *Cache) evict(bytes int) (freed bool) {
	for ; bytes > 0 && c.idle.oldest != nil; freed = true {
		oldest := c.idle.oldest
		bytes -= oldest.size()
		c.index.removeIf(oldest.span, func(e *Entry) bool { return e == oldest }, c.retire)
	}
	return freed
}

func (c *Cache) invalidate(gone span) {
	c.index.removeIf(gone, func(*Entry) bool { return true }, c.retire)
}

// retire takes an entry that has left the index.
func (c *Cache) retire(e *Entry) {
	if e.cached = false; e.users == 0 {
		c.idle.remove(e)
		c.deregister(e)
	}
}

func (c *Cache) deregister(e *Entry) {
	c.stats.Bytes -= e.size()
	if err := e.Region.Close(); err != nil && c.failure == nil {
		c.failure = fmt.Errorf("deregister a buffer: %w", err)
	}
}

// Stats returns the counts so far.
func (c *Cache) Stats() Stats { return c.stats }

// Close ends the watch and every registration, held or not.
func (c *Cache) Close() (err error) {
	c.invalidate(everything)
	for e := c.busy.oldest; e != nil; e = c.busy.oldest {
		e.users = 0
		c.busy.remove(e)
		c.deregister(e)
	}
	if c.watch != nil {
		err = c.watch.close()
		c.watch = nil
	}
	return errors.Join(c.failure, err)
}
