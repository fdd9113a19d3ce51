package impl

import (
	"cmp"
	"slices"

	"gompi/impl/mem"
)

// attrValue is a value with the language that set it.
type attrValue struct {
	word   int
	origin Language
	cell   mem.Addr // a copy of word for C to point at; made on first need
}

const attrCellSize = 8

// view returns the value as reader sees it. C sees what Fortran set through a
// pointer, which stays good until the value is replaced or deleted.
func (v *attrValue) view(p *Process, reader Language) (int, error) {
	switch {
	case reader == FortranInteger:
		return int(int32(v.word)), nil
	case reader == FortranAddress || v.origin == C:
		return v.word, nil
	}
	if v.cell == 0 {
		cell, err := p.heap.get(attrCellSize)
		if err != nil {
			return 0, err
		}
		v.cell = cell
		v.fillCell()
	}
	return int(v.cell), nil
}

func (v *attrValue) fillCell() {
	switch {
	case v.cell == 0:
	case v.origin == FortranInteger:
		*mem.At[int32](v.cell) = int32(v.word)
	default:
		*mem.At[int](v.cell) = v.word
	}
}

func newAttrValue(word int, origin Language) attrValue {
	if origin == FortranInteger {
		word = int(int32(word))
	}
	return attrValue{word: word, origin: origin}
}

type attribute struct {
	key      *Keyval
	value    attrValue
	deleting bool // its delete callback is running
	removed  bool
}

// attributes are the attributes of one object, oldest first. A callback may
// change the list, so no index is kept across one.
type attributes []*attribute

func (list *attributes) find(k *Keyval) *attribute {
	for _, a := range *list {
		if a.key == k {
			return a
		}
	}
	return nil
}

func (list *attributes) get(p *Process, k *Keyval, reader Language) (value int, found bool, err error) {
	a := list.find(k)
	if a == nil {
		return 0, false, nil
	}
	value, err = a.value.view(p, reader)
	return value, err == nil, err
}

// set keeps the old value if its delete callback fails. A replaced attribute
// keeps its place in the order.
func (list *attributes) set(p *Process, object any, k *Keyval, value attrValue) error {
	k.refs++ // the callback may free the keyval
	defer k.release()
	if old := list.find(k); old != nil {
		if err := old.callDelete(p, object); err != nil {
			return err
		}
	}
	if a := list.find(k); a != nil {
		a.freeCell(p)
		a.value = value
		return nil
	}
	list.add(k, value)
	return nil
}

func (list *attributes) add(k *Keyval, value attrValue) {
	k.refs++
	*list = append(*list, &attribute{key: k, value: value})
}

// delete keeps the attribute if its callback fails. A missing one is no error.
func (list *attributes) delete(p *Process, object any, k *Keyval) error {
	a := list.find(k)
	if a == nil {
		return nil
	}
	if err := a.callDelete(p, object); err != nil {
		return err
	}
	list.remove(p, a)
	return nil
}

// deleteAll deletes every attribute, newest first, even if callbacks fail. It
// returns the first failure.
func (list *attributes) deleteAll(p *Process, object any) (err error) {
	for len(*list) > 0 {
		a := (*list)[len(*list)-1]
		err = cmp.Or(err, a.callDelete(p, object))
		list.remove(p, a)
	}
	return err
}

func (list *attributes) remove(p *Process, a *attribute) {
	if a.removed {
		return
	}
	a.removed = true
	i := slices.Index(*list, a)
	*list = slices.Delete(*list, i, i+1)
	a.freeCell(p)
	a.key.release()
}

// copyAll returns the attributes for a duplicate of object, in the same order.
// The callbacks run newest first; if one fails, the copies so far are deleted.
func (list *attributes) copyAll(p *Process, object any) (attributes, error) {
	var copies attributes
	var err error
	for _, a := range slices.Backward(slices.Clone(*list)) {
		if err = a.copyTo(p, object, &copies); err != nil {
			break
		}
	}
	slices.Reverse(copies)
	if err != nil {
		return nil, cmp.Or(err, copies.deleteAll(p, object))
	}
	return copies, nil
}

func (a *attribute) copyTo(p *Process, object any, copies *attributes) error {
	k := a.key
	if a.removed || k.callbacks.Copy == nil {
		return nil
	}
	k.refs++ // the callback may delete the attribute and free the keyval
	defer k.release()
	value := newAttrValue(a.value.word, a.value.origin)
	seen, err := a.value.view(p, k.callbacks.Language)
	if err != nil {
		return err
	}
	copied, keep, err := k.callbacks.Copy(object, k, seen)
	if err != nil || !keep {
		return err
	}
	// Handing back what it saw, as MPI_COMM_DUP_FN does, copies the value itself
	// and not another language's view of it.
	if copied != seen {
		value = newAttrValue(copied, k.callbacks.Language)
	}
	copies.add(k, value)
	return nil
}

// callDelete does nothing from within the attribute's own delete callback.
func (a *attribute) callDelete(p *Process, object any) error {
	callbacks := &a.key.callbacks
	if callbacks.Delete == nil || a.deleting {
		return nil
	}
	seen, err := a.value.view(p, callbacks.Language)
	if err != nil {
		return err
	}
	a.deleting = true
	err = callbacks.Delete(object, a.key, seen)
	a.deleting = false
	return err
}

func (a *attribute) freeCell(p *Process) {
	if a.value.cell != 0 {
		p.heap.pool.Put(a.value.cell, attrCellSize)
		a.value.cell = 0
	}
}

// SetAttr is MPI_Comm_set_attr, called from the language writer.
func (c *Comm) SetAttr(k *Keyval, value int, writer Language) error {
	if err := k.checkWritable(CommObject); err != nil {
		return err
	}
	return c.attrs.set(c.proc, c, k, newAttrValue(value, writer))
}

// GetAttr is MPI_Comm_get_attr. The value is what to store for the language reader.
func (c *Comm) GetAttr(k *Keyval, reader Language) (value int, found bool, err error) {
	if err := k.checkReadable(CommObject); err != nil {
		return 0, false, err
	}
	if k.predefined != nil {
		return k.predefined.get(c.proc, reader)
	}
	return c.attrs.get(c.proc, k, reader)
}

// DeleteAttr is MPI_Comm_delete_attr.
func (c *Comm) DeleteAttr(k *Keyval) error {
	if err := k.checkWritable(CommObject); err != nil {
		return err
	}
	return c.attrs.delete(c.proc, c, k)
}
