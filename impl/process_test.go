package impl_test

import (
	"bytes"
	"strconv"
	"strings"
	"testing"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
)

func wantMention(t *testing.T, err error, text string) {
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Helper()
		t.Errorf("the error %v does not mention %q", err, text)
	}
}

func TestProcessLifeCycle(t *testing.T) {
	for level := impl.ThreadSingle; level <= impl.ThreadMultiple; level++ {
		mpitest.Launch(t, 2, mpitest.Options{}, func(p *impl.Process) {
			state := func() [3]bool { return [3]bool{p.Initialized(), p.Active(), p.Finalized()} }
			wantMention(t, p.Finalize(), "before MPI_Init")
			mpitest.WantClass(t, failureOf(p.Init(4)), errs.Arg)
			wantSame(t, "the state before Init", state(), [3]bool{})

			wantSame(t, "the level provided", succeeded(p.Init(level)), level)
			wantSame(t, "QueryThread", p.QueryThread(), level)
			wantSame(t, "the state after Init", state(), [3]bool{true, true, false})
			wantMention(t, failureOf(p.Init(level)), "already initialized")
			wantMembers(t, p, p.Self(), []group.Proc{group.Proc(p.World().Rank())}, nil)

			mpitest.Check(t, p.Finalize())
			wantSame(t, "the state after Finalize", state(), [3]bool{true, false, true})
			wantMention(t, p.Finalize(), "after MPI_Finalize")
			wantMention(t, failureOf(p.Init(level)), "after MPI_Finalize")
		})
	}
}

func TestFinalizeDeletesAttributesWhileMPIWorks(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		var deleted []int
		callbacks := impl.Callbacks{Delete: func(_ any, _ *impl.Keyval, value int) error {
			deleted = append(deleted, value)
			wantMembers(t, p, p.World(), []group.Proc{0, 1}, nil)
			wantMention(t, p.Finalize(), "already running")
			return p.CheckActive()
		}}
		for value, c := range []*impl.Comm{p.Self(), p.World(), p.Self(), p.World()} {
			mpitest.Check(t, c.SetAttr(impl.NewKeyval(impl.CommObject, callbacks), value, impl.C))
		}
		mpitest.Check(t, p.Finalize())
		wantSame(t, "deleted", deleted, []int{2, 0, 3, 1})
	})
}

func TestInitReportsMistypedSettings(t *testing.T) {
	var stderr strings.Builder
	mpitest.Run(t, 3, mpitest.Options{Env: []string{"GOMPI_HOST_CORSE=1"}, Stderr: &stderr}, func(*impl.Process) {})
	if got := stderr.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "GOMPI_HOST_CORES") {
		t.Errorf("want one line with the nearest name, got %q", got)
	}
	mpitest.Launch(t, 2, mpitest.Options{Env: []string{"GOMPI_HOST_CORES=many"}}, func(p *impl.Process) {
		wantMention(t, failureOf(p.Init(impl.ThreadSingle)), "GOMPI_HOST_CORES")
		wantSame(t, "Initialized", p.Initialized(), false)
	})
}

func TestAllocMem(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		info := impl.NewInfo()
		for _, alignment := range []int{1, 64, 4096, 1 << 21} {
			mpitest.Check(t, info.Set("mpi_minimum_memory_alignment", strconv.Itoa(alignment)))
			sizes := []int{0, 0, 1, 100, 100, 300_000}
			var bases []mem.Addr
			for i, size := range sizes {
				base := succeeded(p.AllocMem(size, info))
				wantSame(t, "the misalignment", int(base)%alignment, 0)
				copy(base.Bytes(size), bytes.Repeat([]byte{byte(i)}, size))
				bases = append(bases, base)
			}
			for i, base := range bases {
				wantSame(t, "the bytes intact", bytes.Count(base.Bytes(sizes[i]), []byte{byte(i)}), sizes[i])
				mpitest.WantClass(t, p.FreeMem(base+1), errs.Base)
				mpitest.Check(t, p.FreeMem(base))
				mpitest.WantClass(t, p.FreeMem(base), errs.Base)
			}
		}
		mpitest.Check(t, info.Set("mpi_minimum_memory_alignment", "48"))
		mpitest.WantClass(t, failureOf(p.AllocMem(1, info)), errs.InfoValue)
		mpitest.WantClass(t, failureOf(p.AllocMem(-1, nil)), errs.Arg)
		mpitest.WantClass(t, failureOf(p.AllocMem(1<<63-1, nil)), errs.NoMem)
	})
}
