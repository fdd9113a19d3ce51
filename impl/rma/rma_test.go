package rma_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
	"gompi/impl/op"
	"gompi/impl/request"
	"gompi/impl/rma"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func committed(t *datatype.Type, err error) *datatype.Type {
	must(t, err).Commit()
	return t
}

// inBothWays runs body on a window of size bytes a rank, once by messages and once directly.
func inBothWays(t *testing.T, ranks, size int, body func(p *impl.Process, w *impl.Win)) {
	t.Helper()
	mpitest.Run(t, ranks, mpitest.Options{Seed: 1, Delays: true}, func(p *impl.Process) {
		for _, direct := range []bool{false, true} {
			allocate := p.World().WinAllocate
			if direct {
				allocate = p.World().WinAllocateShared
			}
			_, w, err := allocate(size, 1, nil)
			mpitest.Check(t, err)
			if w.IsDirect() != direct {
				t.Errorf("IsDirect() = %t", !direct)
			}
			body(p, w)
			mpitest.Check(t, w.Free())
		}
	})
}

// layouts returns types of about n elements each, whose runs straddle the size of a record.
func layouts(basic *datatype.Type, n int) []*datatype.Type {
	third := committed(datatype.Vector(3, 1, 2, basic))
	return []*datatype.Type{
		committed(datatype.Contiguous(n, basic)),
		committed(datatype.Vector(n/3, 3, 4, basic)),
		committed(datatype.Vector(2, n/2, n/2+1, basic)),
		committed(datatype.Indexed([]int{5, n - 6, 1}, []int{n + 9, 0, n + 1}, basic)),
		committed(datatype.Vector(n/6, 2, 2, third)),
	}
}

func TestEveryPairOfLayoutsMatchesALocalCopy(t *testing.T) {
	const n, size = 4800, 4800 * 2 * 16
	inBothWays(t, 2, size, func(p *impl.Process, w *impl.Win) {
		if p.World().Rank() != 0 {
			return
		}
		random := rand.NewChaCha8([32]byte{})
		source, model, seen := make([]byte, size), make([]byte, size), make([]byte, size)
		all := rma.Target{Rank: 1, Count: size, Type: datatype.Byte}
		mpitest.Check(t, w.LockAll(0))
		for _, basic := range []*datatype.Type{datatype.Int, datatype.ShortInt, datatype.DoubleInt} {
			for i, own := range layouts(basic, n) {
				for j, theirs := range layouts(basic, n) {
					_, _ = random.Read(source)
					from, target := mpitest.Typed(t, source, 1, own), rma.Target{Rank: 1, Count: 1, Type: theirs}
					old, wantOld := make([]byte, size), make([]byte, size)
					datatype.Copy(mpitest.Typed(t, wantOld, 1, own), mpitest.Typed(t, model, 1, theirs))
					datatype.Copy(mpitest.Typed(t, model, 1, theirs), from)
					if basic == datatype.Int && (i+j)%2 == 0 {
						mpitest.Check(t, w.Get(mpitest.Typed(t, old, 1, own), target))
						mpitest.Check(t, w.Flush(1, true))
						mpitest.Check(t, w.Put(from, target))
					} else {
						mpitest.Check(t, w.GetAccumulate(from, mpitest.Typed(t, old, 1, own), target, op.Replace))
					}
					mpitest.Check(t, w.Flush(1, true))
					mpitest.Check(t, w.Get(mpitest.Typed(t, seen, size, datatype.Byte), all))
					mpitest.Check(t, w.Flush(1, false))
					if !bytes.Equal(seen, model) || !bytes.Equal(old, wantOld) {
						t.Errorf("%v from layout %d to %d: window right %t, result right %t",
							basic, i, j, bytes.Equal(seen, model), bytes.Equal(old, wantOld))
					}
				}
			}
		}
		mpitest.Check(t, w.UnlockAll())
	})
}

func TestShortOperandFetchesTheWholeTarget(t *testing.T) {
	const n = 3000
	inBothWays(t, 2, 8*n, func(p *impl.Process, w *impl.Win) {
		memory := mem.At[[2 * n]int32](w.Base())
		for stride := 1; stride <= 2; stride++ {
			theirs := rma.Target{Rank: 1 - p.World().Rank(), Count: 1, Type: committed(datatype.Vector(n, 1, stride, datatype.Int32))}
			for _, sent := range []int{0, 2, n - 1} {
				want, old := slices.Repeat([]int32{12}, 2*n), make([]int32, n+1)
				copy(memory[:], want)
				ones := slices.Repeat([]int32{1}, sent)
				mpitest.Check(t, w.Fence(0))
				mpitest.Check(t, w.GetAccumulate(mpitest.Buffer(t, ones), mpitest.Buffer(t, old), theirs, op.Sum))
				mpitest.Check(t, w.Fence(0))
				if !slices.Equal(old[:n], want[:n]) || old[n] != 0 {
					t.Errorf("with %d elements sent and stride %d, the result is wrong", sent, stride)
				}
				for i := range ones {
					want[i*stride]++
				}
				if !slices.Equal(memory[:], want) {
					t.Errorf("with %d elements sent and stride %d, the window is wrong", sent, stride)
				}
			}
		}
	})
}

func TestLocksExcludeAndAreTakenInOrder(t *testing.T) {
	const ranks, rounds = 4, 20
	inBothWays(t, ranks, 8, func(p *impl.Process, w *impl.Win) {
		value := make([]int64, 1)
		order := []int{0, 1}
		if p.World().Rank()%2 == 1 {
			slices.Reverse(order)
		}
		for range rounds {
			mpitest.Check(t, w.Lock(rma.LockExclusive, 0, 0))
			mpitest.Check(t, w.Lock(rma.LockExclusive, 1, 0))
			for _, rank := range order {
				counter := rma.Target{Rank: rank, Count: 1, Type: datatype.Int64}
				mpitest.Check(t, w.Get(mpitest.Buffer(t, value), counter))
				mpitest.Check(t, w.Flush(rank, true))
				value[0]++
				mpitest.Check(t, w.Put(mpitest.Buffer(t, value), counter))
				mpitest.Check(t, w.Flush(rank, false))
			}
			mpitest.Check(t, w.Unlock(1))
			mpitest.Check(t, w.Unlock(0))
		}
		mpitest.Check(t, w.Fence(0))
		if got := *mem.At[int64](w.Base()); p.World().Rank() < 2 && got != ranks*rounds {
			t.Errorf("rank %d counted %d, want %d", p.World().Rank(), got, ranks*rounds)
		}
	})
}

func TestPollingReadersLetAWriterIn(t *testing.T) {
	const ranks, looks, mostRounds = 8, 16, 300
	inBothWays(t, ranks, 8, func(p *impl.Process, w *impl.Win) {
		if p.World().Rank() == 0 {
			mpitest.Check(t, p.World().Barrier())
			mpitest.Check(t, w.Lock(rma.LockExclusive, 0, 0))
			*mem.At[int64](w.Base()) = 1
			mpitest.Check(t, w.Unlock(0))
			return
		}
		flag := make([]int64, 1)
		for round := 0; flag[0] == 0; round++ {
			mpitest.Check(t, w.Lock(rma.LockShared, 0, 0))
			for range looks + p.World().Rank() {
				mpitest.Check(t, w.Get(mpitest.Buffer(t, flag), rma.Target{Count: 1, Type: datatype.Int64}))
				mpitest.Check(t, w.Flush(0, true))
			}
			if round == 0 {
				mpitest.Check(t, p.World().Barrier())
			}
			mpitest.Check(t, w.Unlock(0))
			if round == mostRounds && !w.IsDirect() { // a direct round is too short to count
				t.Errorf("the writer still waits after %d rounds", round)
				return
			}
		}
	})
}

func TestLittleWaitsAtALockedTarget(t *testing.T) {
	const size, bound = 8 << 20, 3 << 20
	ones := bytes.Repeat([]byte{1}, size)
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		base, w, err := p.World().WinAllocate(size, 1, nil)
		mpitest.Check(t, err)
		if p.World().Rank() == 1 {
			mpitest.Check(t, p.World().Barrier())
			mpitest.Check(t, w.Lock(rma.LockShared, 0, 0))
			all := rma.Target{Count: size, Type: datatype.Byte}
			mpitest.Check(t, w.Accumulate(mpitest.Typed(t, ones, size, datatype.Byte), all, op.Bxor))
		} else {
			mpitest.Check(t, w.Lock(rma.LockExclusive, 0, 0))
			mpitest.Check(t, p.World().Barrier())
			for last := -1; last != w.Backlog() || last == 0; {
				last = w.Backlog()
				for range 20 {
					w.Sync()
					time.Sleep(time.Millisecond)
				}
			}
			if w.Backlog() > bound {
				t.Errorf("%d bytes wait for the lock", w.Backlog())
			}
		}
		mpitest.Check(t, w.Unlock(0))
		mpitest.Check(t, w.Fence(0))
		if p.World().Rank() == 0 && !bytes.Equal(base.Bytes(size), ones) {
			t.Error("the accumulate is incomplete")
		}
		mpitest.Check(t, w.Free())
	})
}

func TestTargetRefusesBadRecords(t *testing.T) {
	const size = 64
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		memory := make([]byte, 3*size)
		w := must(p.World().WinCreate(mem.AddrOf(memory[size:]), size, 1, nil))
		refused := func() { mpitest.WantClass(t, w.Flush(1, true), errs.RMARange) }
		if p.World().Rank() == 0 {
			mpitest.Check(t, w.LockAll(0))
			for _, s := range []datatype.Stripe{
				{Addr: size - 7, Count: 1, Size: 8},
				{Addr: ^mem.Addr(0), Count: 1, Size: 8},
				{Addr: math.MaxInt - 3, Count: 1, Size: 8},
				{Count: 2, Stride: size, Size: 4},
				{Count: 2, Stride: -4, Size: 4},
				{Count: 2, Stride: math.MinInt, Size: 4},
				{Count: 1 << 62, Size: 4},
				{Count: -1, Size: -8},
			} {
				w.Forge(1, rma.PutRecord, s, datatype.Byte, 8)
				refused()
			}
			whole := datatype.Stripe{Count: 1, Size: 8}
			for _, basic := range []*datatype.Type{nil, datatype.LB, datatype.LongDouble, datatype.TwoInt} {
				w.Forge(1, rma.AccumulateRecord, whole, basic, 8)
				refused()
			}
			w.Forge(1, rma.UnknownRecord, whole, datatype.Byte, 8)
			refused()
			w.Forge(1, rma.PutRecord, whole, datatype.Byte, 8)
			mpitest.Check(t, w.UnlockAll())
		}
		mpitest.Check(t, w.Free())
		want := make([]byte, len(memory))
		if p.World().Rank() == 1 {
			copy(want[size:], bytes.Repeat([]byte{1}, 8))
		}
		if !bytes.Equal(memory, want) {
			t.Errorf("rank %d has %v, want only the last record's bytes", p.World().Rank(), memory)
		}
	})
}

func TestDynamicAccessIsRefusedAsAWhole(t *testing.T) {
	const n = 10000
	memory := make([]int32, 2*n)
	mpitest.Run(t, 2, mpitest.Options{Delays: true}, func(p *impl.Process) {
		w := must(p.World().WinCreateDynamic(nil))
		if p.World().Rank() == 1 {
			mpitest.Check(t, w.Attach(mem.AddrOf(memory), 4*(n-1)))
		}
		ones := mpitest.Buffer(t, slices.Repeat([]int32{1}, n))
		long := rma.Target{Rank: 1, Disp: int(mem.AddrOf(memory)), Count: n, Type: datatype.Int32}
		scattered := long
		scattered.Count, scattered.Type = 1, committed(datatype.Vector(n, 1, 2, datatype.Int32))
		mpitest.Check(t, w.Fence(0))
		mpitest.WantClass(t, w.Accumulate(ones, long, op.Sum), errs.RMARange)
		mpitest.WantClass(t, w.Put(ones, scattered), errs.RMARange)
		if p.World().Rank() == 0 {
			mpitest.Check(t, w.Put(ones, long))
			mpitest.WantClass(t, w.Fence(0), errs.RMARange)
		} else {
			mpitest.Check(t, w.Fence(0))
		}
		mpitest.Check(t, w.Free())
	})
	if i := slices.Index(memory, 1); i >= 0 {
		t.Errorf("element %d was written", i)
	}
}

func TestEmptyPartIsNullUnlessContiguous(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		for _, apart := range []string{"false", "true"} {
			info := impl.NewInfo()
			mpitest.Check(t, info.Set("alloc_shared_noncontig", apart))
			_, w, err := p.World().WinAllocateShared(8*p.World().Rank(), 1, info)
			mpitest.Check(t, err)
			_, _, empty, _ := w.SharedQuery(0)
			_, _, want, _ := w.SharedQuery(1)
			if apart == "true" {
				want = 0
			}
			if empty != want {
				t.Errorf("with alloc_shared_noncontig=%s the empty part is at %#x, want %#x", apart, empty, want)
			}
			mpitest.Check(t, w.Free())
		}
	})
}

func TestQueryOfProcNullMeansTheLowestRankWithMemory(t *testing.T) {
	mpitest.Run(t, 3, mpitest.Options{}, func(p *impl.Process) {
		rank := p.World().Rank()
		_, w, err := p.World().WinAllocate(8*rank, 1, nil)
		mpitest.Check(t, err)
		want := []int{0, 8, 0}[rank] // only rank 1 reaches its memory
		if size, _, _, _ := w.SharedQuery(request.ProcNull); size != want {
			t.Errorf("rank %d sees %d bytes, want %d", rank, size, want)
		}
		mpitest.Check(t, w.Free())
	})
}

func TestAllocationFailsOnEveryRank(t *testing.T) {
	mpitest.Run(t, 3, mpitest.Options{}, func(p *impl.Process) {
		size := p.World().Rank() % 2 << 60
		_, _, err := p.World().WinAllocate(size, 1, nil)
		mpitest.WantClass(t, err, errs.NoMem)
		_, _, err = p.World().WinAllocateShared(size, 1, nil)
		mpitest.WantClass(t, err, errs.NoMem)
	})
	mpitest.Run(t, 2, mpitest.Options{Hosts: []int{0, 1}}, func(p *impl.Process) {
		_, _, err := p.World().WinAllocateShared(8, 1, nil)
		mpitest.WantClass(t, err, errs.RMAShared)
	})
}
