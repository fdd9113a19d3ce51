package impl_test

import (
	"errors"
	"testing"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
	"gompi/impl/request"
)

// attrLog records what callbacks saw. Copies add 100, and values in failing fail.
type attrLog struct {
	copied, deleted []int
	released        int
	failing         map[int]bool
}

func (l *attrLog) keyval(object impl.ObjectKind) *impl.Keyval {
	return impl.NewKeyval(object, impl.Callbacks{
		Copy: func(_ any, _ *impl.Keyval, value int) (int, bool, error) {
			l.copied = append(l.copied, value)
			return value + 100, value != 0, l.outcome(value)
		},
		Delete: func(_ any, _ *impl.Keyval, value int) error {
			l.deleted = append(l.deleted, value)
			return l.outcome(value)
		},
		Release: func(*impl.Keyval) { l.released++ },
	})
}

func (l *attrLog) outcome(value int) error {
	if l.failing[value] {
		return errs.New(errs.Quota, "refused")
	}
	return nil
}

const noAttr = -99

func attrOf(c *impl.Comm, k *impl.Keyval, reader impl.Language) int {
	value, found, err := c.GetAttr(k, reader)
	if !succeeded(found, err) {
		return noAttr
	}
	return value
}

func TestAttributeLifeCycle(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		var log attrLog
		c := succeeded(p.World().Dup())
		keys := make([]*impl.Keyval, 3)
		for i := range keys {
			keys[i] = log.keyval(impl.CommObject)
			mpitest.Check(t, c.SetAttr(keys[i], i, impl.C))
		}
		mpitest.Check(t, c.SetAttr(keys[1], 7, impl.C))
		dup := succeeded(c.Dup())
		wantSame(t, "copied", log.copied, []int{2, 7, 0})
		wantSame(t, "an attribute that was not kept", attrOf(dup, keys[0], impl.C), noAttr)
		wantSame(t, "a copied attribute", attrOf(dup, keys[1], impl.C), 107)
		wantSame(t, "an attribute after Split", attrOf(succeeded(c.Split(0, 0)), keys[1], impl.C), noAttr)
		for _, k := range keys {
			mpitest.Check(t, k.Free(impl.CommObject))
			mpitest.Check(t, k.Free(impl.CommObject))
		}
		wantSame(t, "released while in use", log.released, 0)
		mpitest.Check(t, c.Free())
		mpitest.Check(t, dup.Free())
		wantSame(t, "deleted", log.deleted, []int{1, 2, 7, 0, 102, 107})
		wantSame(t, "released", log.released, 3)
		mpitest.WantClass(t, p.World().SetAttr(keys[0], 0, impl.C), errs.Keyval)
	})
}

func TestFailingAttributeCallbacks(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		log := attrLog{failing: map[int]bool{1: true}}
		c, bad := succeeded(p.World().Dup()), log.keyval(impl.CommObject)
		mpitest.Check(t, c.SetAttr(bad, 1, impl.C))
		mpitest.Check(t, c.SetAttr(log.keyval(impl.CommObject), 2, impl.C))
		mpitest.WantClass(t, failureOf(c.Dup()), errs.Quota)
		wantSame(t, "deleted by the failed Dup", log.deleted, []int{102})
		mpitest.WantClass(t, c.SetAttr(bad, 5, impl.C), errs.Quota)
		mpitest.WantClass(t, c.DeleteAttr(bad), errs.Quota)
		wantSame(t, "the attribute", attrOf(c, bad, impl.C), 1)
		mpitest.WantClass(t, c.Free(), errs.Quota)
		mpitest.Check(t, c.Free())
	})
}

func TestDeleteCallbackMayChangeTheObject(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		var log attrLog
		c, other, calls := succeeded(p.World().Dup()), log.keyval(impl.CommObject), 0
		meddler := impl.NewKeyval(impl.CommObject, impl.Callbacks{Delete: func(_ any, k *impl.Keyval, _ int) error {
			calls++
			wantSame(t, "the attribute being deleted", attrOf(c, k, impl.C), 2)
			mpitest.WantClass(t, c.Free(), errs.Comm)
			return errors.Join(c.DeleteAttr(other), c.DeleteAttr(k), c.SetAttr(other, 3, impl.C), k.Free(impl.CommObject))
		}})
		mpitest.Check(t, c.SetAttr(other, 1, impl.C))
		mpitest.Check(t, c.SetAttr(meddler, 2, impl.C))
		mpitest.Check(t, c.Free())
		wantSame(t, "calls", calls, 1)
		wantSame(t, "deleted", log.deleted, []int{1, 3})
	})
}

func TestAttributesAcrossLanguages(t *testing.T) {
	const wide = 5<<32 | 17
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		c := succeeded(p.World().Dup())
		k := impl.NewKeyval(impl.CommObject, impl.Callbacks{
			Copy: func(_ any, _ *impl.Keyval, value int) (int, bool, error) { return value, true, nil },
		})
		mpitest.Check(t, c.SetAttr(k, wide, impl.C))
		wantSame(t, "C's value in C", attrOf(c, k, impl.C), wide)
		wantSame(t, "C's value as an address", attrOf(c, k, impl.FortranAddress), wide)
		wantSame(t, "C's value as an INTEGER", attrOf(c, k, impl.FortranInteger), 17)

		mpitest.Check(t, c.SetAttr(k, -3, impl.FortranInteger))
		wantSame(t, "an INTEGER in C", *mem.At[int32](mem.Addr(attrOf(c, k, impl.C))), -3)
		wantSame(t, "an INTEGER as an address", attrOf(c, k, impl.FortranAddress), -3)

		mpitest.Check(t, c.SetAttr(k, wide, impl.FortranAddress))
		wantSame(t, "C's pointer", attrOf(c, k, impl.C), attrOf(c, k, impl.C))
		dup := succeeded(c.Dup())
		mpitest.Check(t, c.Free())
		wantSame(t, "a copied address in C", *mem.At[int](mem.Addr(attrOf(dup, k, impl.C))), wide)
		wantSame(t, "a copied address", attrOf(dup, k, impl.FortranAddress), wide)
	})
}

func TestPredefinedAttributes(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		world := p.World()
		for key, want := range map[impl.PredefinedKey]int{
			impl.TagUB: request.MaxTag, impl.Host: request.ProcNull, impl.IO: request.AnySource, impl.WtimeIsGlobal: 0,
		} {
			k := p.PredefinedKeyval(key)
			wantSame(t, "the value in Fortran", attrOf(world, k, impl.FortranAddress), want)
			wantSame(t, "the value in C", int(*mem.At[int32](mem.Addr(attrOf(world, k, impl.C)))), want)
			mpitest.WantClass(t, world.SetAttr(k, 1, impl.C), errs.Keyval)
			mpitest.WantClass(t, world.DeleteAttr(k), errs.Keyval)
			mpitest.WantClass(t, k.Free(impl.CommObject), errs.Keyval)
		}
		last := mem.At[int32](mem.Addr(attrOf(world, p.PredefinedKeyval(impl.LastUsedCode), impl.C)))
		p.SetLastUsedCode(1<<30 + 5)
		wantSame(t, "the last code through an old pointer", *last, 1<<30+5)
	})
}

func TestTypeAttributesAndNames(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		var log attrLog
		k, own := log.keyval(impl.TypeObject), 1+p.World().Rank()
		wantSame(t, "a predefined name", p.TypeGetName(datatype.Int), "MPI_INT")
		mpitest.Check(t, p.TypeSetAttr(datatype.Int, k, own, impl.C))
		wantSame(t, "the name after SetAttr", p.TypeGetName(datatype.Int), "MPI_INT")
		dup := succeeded(p.TypeDup(datatype.Int))
		wantSame(t, "a duplicate's name", p.TypeGetName(dup), "")
		p.TypeSetName(dup, "cell")
		wantSame(t, "the name", p.TypeGetName(dup), "cell")
		value, found, err := p.TypeGetAttr(dup, k, impl.C)
		wantSame(t, "the copy", []any{value, found, err}, []any{own + 100, true, nil})

		mpitest.WantClass(t, p.World().SetAttr(k, 0, impl.C), errs.Keyval)
		mpitest.WantClass(t, k.Free(impl.CommObject), errs.Keyval)
		mpitest.WantClass(t, p.TypeDeleteAttr(dup, log.keyval(impl.CommObject)), errs.Keyval)
		mpitest.WantClass(t, p.TypeFree(datatype.Int), errs.Type)
		mpitest.Check(t, p.TypeFree(dup))
		mpitest.Check(t, p.Finalize())
		wantSame(t, "deleted", log.deleted, []int{own + 100, own})
	})
}
