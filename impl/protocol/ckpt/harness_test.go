package ckpt_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
	"gompi/impl/protocol/ckpt"
	"gompi/impl/request"
)

const restart = "GOMPI_RESTART=1"

// rank is a process, with helpers that end it on any error.
type rank struct {
	*impl.Process
	t                  *testing.T
	world              *impl.Comm
	me, next, previous int
}

type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// run runs a job with checkpoints in the folder, and returns its warnings.
func run(t *testing.T, folder string, ranks int, body func(r rank), env ...string) string {
	t.Helper()
	var stderr sharedText
	options := mpitest.Options{Seed: uint64(ranks), Delays: true, Stderr: &stderr, Env: append(env, "GOMPI_CHECKPOINT_DIR="+folder)}
	mpitest.Run(t, ranks, options, func(p *impl.Process) {
		me := p.World().Rank()
		body(rank{p, t, p.World(), me, (me + 1) % ranks, (me + ranks - 1) % ranks})
	})
	return stderr.text.String()
}

func (r rank) check(err error) {
	r.t.Helper()
	mpitest.Check(r.t, err)
}

func (r rank) protect(name string, data []byte) {
	r.t.Helper()
	r.t.Cleanup(func() { runtime.KeepAlive(data) })
	r.check(r.Checkpoints().Protect(name, mem.AddrOf(data), len(data)))
}

func (r rank) restore(want bool) {
	r.t.Helper()
	restored, err := r.Checkpoints().Restore()
	if r.check(err); restored != want {
		r.t.Fatalf("restored is %v on rank %d", restored, r.me)
	}
}

func (r rank) take() {
	r.t.Helper()
	r.check(r.Checkpoints().Take())
}

func (r rank) dup() *impl.Comm {
	r.t.Helper()
	c, err := r.world.Dup()
	r.check(err)
	return c
}

func (r rank) isend(c *impl.Comm, data []byte, dest, tag int, mode impl.SendMode) request.ID {
	r.t.Helper()
	id, err := c.Isend(mpitest.Buffer(r.t, data), dest, tag, mode)
	r.check(err)
	return id
}

// post sends a message that nobody waits for.
func (r rank) post(c *impl.Comm, data []byte, dest, tag int) {
	r.t.Helper()
	id := r.isend(c, data, dest, tag, impl.Standard)
	r.check(r.RequestFree(&id))
}

func (r rank) wait(id request.ID) {
	r.t.Helper()
	_, err := r.Wait(&id)
	r.check(err)
}

// expect takes the source's next message, whatever its tag.
func (r rank) expect(c *impl.Comm, want []byte, source, tag int) {
	r.t.Helper()
	got := make([]byte, len(want)+1)
	status, err := c.Recv(mpitest.Buffer(r.t, got), source, request.AnyTag)
	if r.check(err); status.Tag != tag || !bytes.Equal(got[:status.Bytes], want) {
		r.t.Fatalf("rank %d got %d bytes with tag %d (%.20q), want %d with tag %d (%.20q)", r.me, status.Bytes, status.Tag, got, len(want), tag, want)
	}
}

// expectSilence shows that no message is left over.
func (r rank) expectSilence() {
	r.t.Helper()
	r.check(r.world.Barrier())
	if left := r.Device().Arrivals(func(context uint64) bool { return context&3 == 0 }); len(left) > 0 {
		r.t.Errorf("rank %d has %d messages left, the first with tag %d", r.me, len(left), left[0].Key.Tag)
	}
}

func pattern(size, seed int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i + i>>8 + 31*seed)
	}
	return data
}

func wantFailure(t *testing.T, err error, kind ckpt.Kind, class errs.Class, texts ...string) {
	t.Helper()
	if ckpt.KindOf(err) != kind || errs.ClassOf(err) != class {
		t.Errorf("got %v of kind %d (%v), want %v of kind %d", errs.ClassOf(err), ckpt.KindOf(err), err, class, kind)
		return
	}
	wantText(t, err.Error(), texts...)
}

func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q lacks %q", got, text)
		}
	}
}

func wantNames(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %q (%v), want %q", filepath.Base(folder), got, err, want)
	}
}

// saveSteps takes a checkpoint after each step. The state is the step's pattern.
func saveSteps(t *testing.T, folder string, first, last int, env ...string) string {
	t.Helper()
	return run(t, folder, 2, func(r rank) {
		state := make([]byte, 100)
		r.protect("state", state)
		_, err := r.Checkpoints().Restore()
		r.check(err)
		for step := first; step <= last; step++ {
			copy(state, pattern(len(state), step+r.me))
			r.take()
		}
	}, env...)
}

// wantStep restarts, and returns the warnings.
func wantStep(t *testing.T, folder string, step int, env ...string) string {
	t.Helper()
	return run(t, folder, 2, func(r rank) {
		state := make([]byte, 100)
		r.protect("state", state)
		if r.restore(true); !bytes.Equal(state, pattern(len(state), step+r.me)) {
			t.Errorf("rank %d has the state of step %d, want %d", r.me, int(state[0])/31-r.me, step)
		}
	}, append(env, restart)...)
}
