package impl

import (
	"slices"
	"strings"

	"gompi/impl/errs"
)

// The longest key and value of an info object.
const (
	MaxInfoKey = 255
	MaxInfoVal = 1024
)

// Info is a list of keys with values, in the order the keys were first set. It
// belongs to no process, so it works before Init and after Finalize. As an
// argument to other calls, a nil *Info is MPI_INFO_NULL.
type Info struct {
	Handle  int32 // for the binding's use
	entries []infoEntry
}

type infoEntry struct{ key, value string }

// NewInfo is MPI_Info_create.
func NewInfo() *Info { return &Info{} }

// Dup is MPI_Info_dup.
func (i *Info) Dup() *Info { return &Info{entries: slices.Clone(i.entries)} }

// Set is MPI_Info_set. It copies both strings.
func (i *Info) Set(key, value string) error {
	at, err := i.index(key)
	switch {
	case err != nil:
		return err
	case len(value) > MaxInfoVal:
		return errs.New(errs.InfoValue, "argument value has %d characters: the limit is %d", len(value), MaxInfoVal)
	case at >= 0:
		i.entries[at].value = strings.Clone(value)
	default:
		i.entries = append(i.entries, infoEntry{strings.Clone(key), strings.Clone(value)})
	}
	return nil
}

// Delete is MPI_Info_delete.
func (i *Info) Delete(key string) error {
	at, err := i.index(key)
	if err != nil {
		return err
	}
	if at < 0 {
		return errs.New(errs.InfoNokey, "argument key is %q: the info object has no such key", key)
	}
	i.entries = slices.Delete(i.entries, at, at+1)
	return nil
}

// Lookup returns the whole value of key.
func (i *Info) Lookup(key string) (value string, found bool, err error) {
	at, err := i.index(key)
	if at < 0 {
		return "", false, err
	}
	return i.entries[at].value, true, nil
}

// Get is MPI_Info_get. It cuts the value to valuelen characters.
func (i *Info) Get(key string, valuelen int) (value string, found bool, err error) {
	if valuelen < 0 {
		return "", false, errs.Invalid(errs.Arg, "valuelen", valuelen, "must not be negative")
	}
	value, found, err = i.Lookup(key)
	return truncate(value, valuelen), found, err
}

// GetValuelen is MPI_Info_get_valuelen.
func (i *Info) GetValuelen(key string) (valuelen int, found bool, err error) {
	value, found, err := i.Lookup(key)
	return len(value), found, err
}

// GetString is MPI_Info_get_string as C sees it: buflen and needed count a
// terminator. With buflen zero, the caller stores no value. If the key is
// missing, needed is buflen.
func (i *Info) GetString(key string, buflen int) (value string, needed int, found bool, err error) {
	if buflen < 0 {
		return "", buflen, false, errs.Invalid(errs.Arg, "buflen", buflen, "must not be negative")
	}
	value, found, err = i.Lookup(key)
	if !found {
		return "", buflen, false, err
	}
	return truncate(value, max(buflen-1, 0)), len(value) + 1, true, nil
}

// GetNkeys is MPI_Info_get_nkeys.
func (i *Info) GetNkeys() int { return len(i.entries) }

// GetNthkey is MPI_Info_get_nthkey.
func (i *Info) GetNthkey(n int) (string, error) {
	if n < 0 || n >= len(i.entries) {
		return "", errs.Invalid(errs.Arg, "n", n, "must be at least 0 and below the number of keys, %d", len(i.entries))
	}
	return i.entries[n].key, nil
}

// index returns -1 for a key that is missing or invalid.
func (i *Info) index(key string) (int, error) {
	if key == "" || len(key) > MaxInfoKey {
		return -1, errs.New(errs.InfoKey, "argument key has %d characters: it must have from 1 to %d", len(key), MaxInfoKey)
	}
	if i == nil {
		return -1, nil
	}
	return slices.IndexFunc(i.entries, func(e infoEntry) bool { return e.key == key }), nil
}

// value returns "" for a key that is missing.
func (i *Info) value(key string) string {
	value, _, _ := i.Lookup(key) // the library's own keys are valid
	return value
}

// put sets one of the library's own keys, to as much of value as fits.
func (i *Info) put(key, value string) { _ = i.Set(key, truncate(value, MaxInfoVal-1)) }
