package impl

import (
	"cmp"

	"gompi/impl/datatype"
	"gompi/impl/errs"
)

// typeExtras is what a process has attached to a datatype. It is kept apart
// because datatypes are immutable, and predefined ones are shared.
type typeExtras struct {
	name    string
	attrs   attributes
	freeing bool
}

func (p *Process) extrasOf(t *datatype.Type) *typeExtras {
	extras := p.types[t]
	if extras == nil {
		extras = &typeExtras{name: p.TypeGetName(t)}
		if p.types == nil {
			p.types = make(map[*datatype.Type]*typeExtras)
		}
		p.types[t] = extras
	}
	return extras
}

// TypeSetName is MPI_Type_set_name.
func (p *Process) TypeSetName(t *datatype.Type, name string) { p.extrasOf(t).name = objectName(name) }

// TypeGetName is MPI_Type_get_name.
func (p *Process) TypeGetName(t *datatype.Type) string {
	if extras := p.types[t]; extras != nil {
		return extras.name
	}
	if t.IsPredefined() {
		return t.Name()
	}
	return ""
}

// TypeSetAttr is MPI_Type_set_attr, called from the language writer.
func (p *Process) TypeSetAttr(t *datatype.Type, k *Keyval, value int, writer Language) error {
	if err := k.checkWritable(TypeObject); err != nil {
		return err
	}
	return p.extrasOf(t).attrs.set(p, t, k, newAttrValue(value, writer))
}

// TypeGetAttr is MPI_Type_get_attr. The value is what to store for the language reader.
func (p *Process) TypeGetAttr(t *datatype.Type, k *Keyval, reader Language) (value int, found bool, err error) {
	extras := p.types[t]
	if err := k.checkReadable(TypeObject); err != nil || extras == nil {
		return 0, false, err
	}
	return extras.attrs.get(p, k, reader)
}

// TypeDeleteAttr is MPI_Type_delete_attr.
func (p *Process) TypeDeleteAttr(t *datatype.Type, k *Keyval) error {
	extras := p.types[t]
	if err := k.checkWritable(TypeObject); err != nil || extras == nil {
		return err
	}
	return extras.attrs.delete(p, t, k)
}

// TypeDup is MPI_Type_dup. The duplicate has the copied attributes and no name.
func (p *Process) TypeDup(t *datatype.Type) (*datatype.Type, error) {
	dup := datatype.Dup(t)
	if extras := p.types[t]; extras != nil {
		attrs, err := extras.attrs.copyAll(p, t)
		if err != nil {
			return nil, err
		}
		p.extrasOf(dup).attrs = attrs
	}
	return dup, nil
}

// TypeFree is MPI_Type_free. Types and requests made from t keep working. If a
// delete callback fails, the type stays valid.
func (p *Process) TypeFree(t *datatype.Type) error {
	if t.IsPredefined() {
		return errs.Invalid(errs.Type, "datatype", t.Name(), "a predefined datatype cannot be freed")
	}
	extras := p.types[t]
	if extras == nil {
		return nil
	}
	if extras.freeing {
		return errs.New(errs.Type, "argument datatype has been freed already")
	}
	extras.freeing = true
	err := extras.attrs.deleteAll(p, t)
	extras.freeing = false
	if err == nil {
		delete(p.types, t)
	}
	return err
}

// deletePredefinedTypeAttrs is Finalize's last chance to run their callbacks.
func (p *Process) deletePredefinedTypeAttrs() (err error) {
	for _, t := range datatype.Predefined() {
		if extras := p.types[t]; extras != nil {
			err = cmp.Or(err, extras.attrs.deleteAll(p, t))
		}
	}
	return err
}
