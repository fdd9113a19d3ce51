package pin

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
	"gompi/impl/param"
)

const (
	mib       = 1 << 20
	writing   = verbs.LocalWrite | verbs.RemoteWrite
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	anonymous = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS
)

var page = unix.Getpagesize()

// domain records registrations.
type domain struct {
	verbs.Domain
	open, bytes int
	refuse      func(span, verbs.Access) error
}

type region struct {
	span
	from   *domain
	access verbs.Access
	closed bool
}

func (d *domain) Register(at mem.Addr, n int, access verbs.Access) (verbs.Region, error) {
	s := span{at, at.Plus(n)}
	if d.refuse != nil {
		if err := d.refuse(s, access); err != nil {
			return nil, err
		}
	}
	d.open++
	d.bytes += n
	return &region{span: s, from: d, access: access}, nil
}

func (*region) Keys() (local, remote uint32) { return 0, 0 }

func (r *region) Close() error {
	if r.closed {
		return errors.New("closed twice")
	}
	r.closed = true
	r.from.open--
	r.from.bytes -= r.size()
	return nil
}

type fixture struct {
	testing.TB
	*Cache
	domain *domain
}

func settings(method string) *param.Settings {
	s := param.Defaults()
	s.IBCache = method
	return s
}

func open(t testing.TB, method string, limits verbs.Limits) fixture {
	t.Helper()
	d := &domain{}
	c, err := New(d, limits, settings(method))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil || d.open != 0 || c.Stats().Bytes != 0 {
			t.Errorf("Close: %v, with %d regions and %d bytes left", err, d.open, c.Stats().Bytes)
		}
	})
	return fixture{t, c, d}
}

// paged is a cache that never looks at memory, so any address will do.
func paged(t testing.TB) fixture { return open(t, "odp", verbs.Limits{OnDemand: true}) }

func needWatch(t testing.TB) {
	f, err := openFaults()
	if err != nil {
		t.Skip("no userfaultfd: ", err)
	}
	f.close()
}

func watching(t testing.TB) fixture {
	needWatch(t)
	return open(t, "userfaultfd", verbs.Limits{})
}

func (f fixture) hold(at mem.Addr, n int, access verbs.Access) (*Entry, *region) {
	f.Helper()
	e, err := f.Acquire(at, n, access)
	if err != nil {
		f.Fatal(err)
	}
	r := e.Region.(*region)
	if r.closed || !r.contains(span{at, at.Plus(n)}) || r.access&access != access {
		f.Fatalf("%d bytes at %#x with access %d got %+v", n, at, access, r)
	}
	return e, r
}

func (f fixture) use(at mem.Addr, n int, access verbs.Access) *region {
	f.Helper()
	e, r := f.hold(at, n, access)
	f.Release(e)
	return r
}

func (f fixture) wantRegistrations(want int) {
	f.Helper()
	if got := f.Stats(); got.Registrations != want || got.Bytes != f.domain.bytes {
		f.Fatalf("got %+v, want %d registrations and %d bytes", got, want, f.domain.bytes)
	}
}

func call(t testing.TB, number uintptr, arguments ...int) mem.Addr {
	t.Helper()
	var a [6]uintptr
	for i, each := range arguments {
		a[i] = uintptr(each)
	}
	result, _, errno := unix.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
	if errno != 0 {
		t.Fatalf("system call %d%x: %v", number, arguments, errno)
	}
	return mem.Addr(result)
}

// hint is far from where the kernel puts mappings, so that the runtime's do not land in a test's holes.
var hint = 1 << 36

// mapped returns a mapping that merges with no other.
func mapped(t testing.TB, n, flags, fd int) mem.Addr {
	t.Helper()
	hint += 128 * mib
	fence := call(t, unix.SYS_MMAP, hint, n+2*page, unix.PROT_NONE, anonymous, -1)
	t.Cleanup(func() { call(t, unix.SYS_MUNMAP, int(fence), n+2*page) })
	return call(t, unix.SYS_MMAP, int(fence)+page, n, readWrite, flags|unix.MAP_FIXED, fd)
}

func private(t testing.TB, n int) mem.Addr { return mapped(t, n, anonymous, -1) }

func mapOver(t testing.TB, at mem.Addr, n int) {
	t.Helper()
	call(t, unix.SYS_MMAP, int(at), n, readWrite, anonymous|unix.MAP_FIXED, -1)
}
