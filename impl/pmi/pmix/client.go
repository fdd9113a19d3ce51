package pmix

/*
#cgo CFLAGS: -Wall
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "library.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/gate"
	"gompi/impl/pmi"
)

// abortPatience is how long a rank waits for the launcher to hear of its abort.
const abortPatience = 2 * time.Second

var errClosed = errors.New("the connection to the launcher is already closed")

type client struct {
	library  *C.struct_gompi_pmix // never freed: the relay's thread may outlive Close
	relay    int
	patience C.int // seconds to wait for a value
	closed   atomic.Bool
	job      pmi.Job
	secret   func() (gate.Secret, error)
}

// Connect loads libpmix, from the given path unless that is empty, and meets the launcher.
// The timeout bounds the wait for a value from another host.
func Connect(library string, timeout time.Duration, getenv func(string) string) (pmi.Unplaced, error) {
	c := &client{library: (*C.struct_gompi_pmix)(C.calloc(1, C.sizeof_struct_gompi_pmix))}
	if c.library == nil {
		return nil, unix.ENOMEM
	}
	c.patience = C.int(min(max(timeout, time.Second), time.Hour) / time.Second)
	c.secret = sync.OnceValues(func() (gate.Secret, error) { return pmi.ShareSecret(c) })
	path, err := c.load(candidates(library, getenv))
	if err != nil {
		C.free(unsafe.Pointer(c.library))
		return nil, err
	}
	if err := c.greet(getenv); err != nil {
		return nil, fmt.Errorf("%s cannot work with it (%w): set GOMPI_PMIX_LIBRARY to the launcher's own libpmix", path, err)
	}
	if c.relay = int(C.gompi_pmix_start_relay(c.library)); c.relay < 0 {
		return nil, fmt.Errorf("its thread did not start: %w", unix.Errno(-c.relay))
	}
	return c, nil
}

// Load only finds out whether Connect could load libpmix.
func Load(library string, getenv func(string) string) error {
	_, err := (&client{library: new(C.struct_gompi_pmix)}).load(candidates(library, getenv))
	return err
}

func (c *client) load(paths []string) (string, error) {
	var failures []string
	for _, path := range paths {
		name := C.CString(path)
		loaded := C.gompi_pmix_load(c.library, name)
		C.free(unsafe.Pointer(name))
		if loaded {
			return path, nil
		}
		failures = append(failures, C.GoString(&c.library.failure[0]))
	}
	return "", fmt.Errorf("libpmix did not load (%s): install it, or set GOMPI_PMIX_LIBRARY to its path", strings.Join(failures, "; "))
}

func (c *client) greet(getenv func(string) string) (err error) {
	if err := c.check("PMIx_Init", C.gompi_pmix_init(c.library)); err != nil {
		return err
	}
	c.job.Name, c.job.Rank = C.GoString(&c.library.self.nspace[0]), int(c.library.self.rank)
	// A libpmix that finds no server may make up a job of its own.
	if c.job.Name != getenv("PMIX_NAMESPACE") || strconv.Itoa(c.job.Rank) != getenv("PMIX_RANK") {
		return fmt.Errorf("PMIx_Init made this process rank %d of another job, %q", c.job.Rank, c.job.Name)
	}
	if c.job.Size, err = c.number(C.ABI_RANK_WILDCARD, C.ABI_JOB_SIZE); err != nil {
		return err
	}
	// These two are 0 where the launcher does not say.
	c.job.UniverseSize, _ = c.number(C.ABI_RANK_WILDCARD, C.ABI_UNIV_SIZE)
	c.job.AppNum, _ = c.number(c.library.self.rank, C.ABI_APPNUM)
	return c.job.Check()
}

// LearnHosts asks the ranks themselves about a job of several hosts. PMIx's
// node numbers are optional, and every rank would have to read them all.
func (c *client) LearnHosts() (err error) {
	var hosts pmi.Hosts
	if local, _ := c.number(C.ABI_RANK_WILDCARD, C.ABI_LOCAL_SIZE); local != c.job.Size {
		hosts, err = pmi.Survey(c, pmi.HostIdentity())
	}
	c.job.Place(hosts)
	return err
}

func (c *client) number(rank C.uint32_t, key string) (int, error) {
	name := C.CString(key)
	defer C.free(unsafe.Pointer(name))
	var n C.uint32_t
	status := C.gompi_pmix_get_number(c.library, rank, name, &n)
	return int(n), c.check("PMIx_Get of "+key, status)
}

func (c *client) check(call string, status C.int) error {
	if status == C.ABI_SUCCESS {
		return nil
	}
	return fmt.Errorf("%s failed: %s", call, C.GoString(C.gompi_pmix_explain(c.library, status)))
}

func (c *client) Job() pmi.Job { return c.job }

func (c *client) Secret() (gate.Secret, error) { return c.secret() }

// storedKey fits any text to PMIx's keys, which are short, and reserved if they start with "pmix".
func storedKey(key string) *C.char {
	if key = "gompi." + pmi.Escape(key); len(key) > C.ABI_MAX_KEYLEN {
		hash := fnv.New128a()
		_, _ = hash.Write([]byte(key)) // a hash never fails
		key = fmt.Sprintf("gompi~%x", hash.Sum(nil))
	}
	return C.CString(key)
}

// valueMark starts every value, since some versions lose an empty one.
const valueMark = ":"

func (c *client) Put(key, value string) error {
	if c.closed.Load() {
		return errClosed
	}
	name, text := storedKey(key), C.CString(valueMark+pmi.Escape(value))
	defer C.free(unsafe.Pointer(name))
	defer C.free(unsafe.Pointer(text))
	return c.check("PMIx_Put", C.gompi_pmix_put(c.library, name, text))
}

// Fence brings the values to each host's server, from which a rank fetches only those it needs.
// Fetching them from their owners on demand will not do: Slurm's server then
// misses whatever a rank puts after the first fetch.
func (c *client) Fence() error {
	if c.closed.Load() {
		return errClosed
	}
	return c.check("PMIx_Fence", C.gompi_pmix_fence(c.library))
}

func (c *client) GetFrom(rank int, key string) (string, error) {
	if c.closed.Load() {
		return "", errClosed
	}
	name := storedKey(key)
	defer C.free(unsafe.Pointer(name))
	var text *C.char
	if err := c.check("PMIx_Get", C.gompi_pmix_get_text(c.library, C.uint32_t(rank), name, c.patience, &text)); err != nil {
		return "", fmt.Errorf("cannot read %q of rank %d: %w", key, rank, err)
	}
	defer C.free(unsafe.Pointer(text))
	return pmi.Unescape(strings.TrimPrefix(C.GoString(text), valueMark)), nil
}

// Abort goes through the relay too, which bounds the wait for a launcher that does not answer.
func (c *client) Abort(code int, _ string) {
	request := pmi.NewMessage("abort", "exitcode", strconv.Itoa(code)).Line()
	if c.closed.Load() || unix.Send(c.relay, request, unix.MSG_NOSIGNAL) != nil {
		return
	}
	for deadline := time.Now().Add(abortPatience); time.Now().Before(deadline); {
		wait := int(time.Until(deadline).Milliseconds())
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(c.relay), Events: unix.POLLIN}}, max(wait, 1)); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func (c *client) Descriptor() int {
	if c.closed.Load() {
		return -1
	}
	return c.relay
}

func (c *client) Close() error {
	if c.closed.Swap(true) {
		return nil
	}
	// A forked child may hold the socket too, so closing alone would not end the relay.
	return errors.Join(unix.Shutdown(c.relay, unix.SHUT_RDWR), unix.Close(c.relay),
		c.check("PMIx_Finalize", C.gompi_pmix_finalize(c.library)))
}

func (c *client) Rejoin() error { return pmi.ErrNoRejoin }
