package mem

import "gompi/impl/errs"

// Region is zeroed, page-aligned memory that the garbage collector neither
// scans nor moves. Untouched pages cost nothing.
type Region struct{ bytes []byte }

// Map returns a region of n bytes.
func Map(n int) (Region, error) {
	bytes, err := allocate(n)
	if err != nil {
		return Region{}, errs.New(errs.NoMem,
			"cannot get %d more bytes of memory (%v): raise the process's limits (ulimit -v) or use less", n, err)
	}
	return Region{bytes}, nil
}

// Addr returns the region's first byte.
func (r Region) Addr() Addr { return AddrOf(r.bytes) }

// Unmap gives the region back. The zero Region may be unmapped.
func (r Region) Unmap() {
	if r.bytes != nil {
		release(r.bytes)
	}
}

// Arena owns regions that end together. The zero value is ready.
type Arena struct{ regions map[Addr]Region }

// Map adds a region of n bytes.
func (a *Arena) Map(n int) (Addr, error) {
	region, err := Map(n)
	if err != nil {
		return 0, err
	}
	if a.regions == nil {
		a.regions = map[Addr]Region{}
	}
	a.regions[region.Addr()] = region
	return region.Addr(), nil
}

// Unmap gives back the region at addr early.
func (a *Arena) Unmap(addr Addr) {
	a.regions[addr].Unmap()
	delete(a.regions, addr)
}

// Close gives back every region.
func (a *Arena) Close() {
	for _, region := range a.regions {
		region.Unmap()
	}
	a.regions = nil
}
