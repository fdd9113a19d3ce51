package tool

import (
	"slices"
	"strings"

	"gompi/impl/param"
)

// Controls lists the control variables by index, with their default values.
func (t *Interface) Controls() []param.Variable { return t.controls }

// ControlIndex is MPI_T_cvar_get_index.
func (t *Interface) ControlIndex(name string) (int, error) {
	return find(t.controls, func(v param.Variable) bool { return v.Name == name })
}

// Writable reports whether control variables may still be written.
func (t *Interface) Writable() bool { return t.proc.Settings() == nil }

// OpenControl is MPI_T_cvar_handle_alloc.
func (t *Interface) OpenControl(index int) (Handle, error) {
	if _, err := At(t.controls, index); err != nil {
		return 0, err
	}
	h := t.newHandle()
	t.inUse[h] = index
	return h, nil
}

// CloseControl is MPI_T_cvar_handle_free.
func (t *Interface) CloseControl(h Handle) error {
	if _, ok := t.inUse[h]; !ok {
		return ErrInvalidHandle
	}
	delete(t.inUse, h)
	return nil
}

// ReadControl is MPI_T_cvar_read. Until MPI starts, it gives the value that a start would load.
func (t *Interface) ReadControl(h Handle) (param.Variable, error) {
	index, ok := t.inUse[h]
	if !ok {
		return param.Variable{}, ErrInvalidHandle
	}
	settings := t.proc.Settings()
	if settings == nil {
		settings, _, _ = param.Load(t.Environ()) // MPI_Init reports a bad value; here it reads as the default
	}
	return settings.Variables()[index], nil
}

// WriteControl is MPI_T_cvar_write, with the value as the environment would give it.
func (t *Interface) WriteControl(h Handle, value string) error {
	index, ok := t.inUse[h]
	switch {
	case !ok:
		return ErrInvalidHandle
	case !t.Writable():
		return ErrSetNever
	}
	entry := t.controls[index].Name + "=" + value
	if _, _, err := param.Load([]string{entry}); err != nil {
		return ErrInvalid
	}
	t.written = replace(t.written, entry)
	return nil
}

// Environ returns the environment with the written control variables in it.
func (t *Interface) Environ() []string {
	environ := slices.Clone(t.environ())
	for _, entry := range t.written {
		environ = replace(environ, entry)
	}
	return environ
}

func replace(environ []string, entry string) []string {
	prefix := entry[:strings.IndexByte(entry, '=')+1]
	return append(slices.DeleteFunc(environ, func(e string) bool { return strings.HasPrefix(e, prefix) }), entry)
}
