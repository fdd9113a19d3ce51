package errs

import "math"

// LastCode is MPI_ERR_LASTCODE. The program's classes and codes lie above it.
const LastCode = 1<<30 - 1

// UserCodes holds the error classes and codes that the program has added. The
// zero value is empty.
type UserCodes struct {
	entries map[int]*userCode
	used    int // how far the largest entry lies above LastCode
}

type userCode struct {
	class   int // a class is its own
	codes   int // how many belong to this class
	text    string
	hasText bool
}

// LastUsed is the attribute MPI_LASTUSEDCODE: the largest class or code.
func (u *UserCodes) LastUsed() int { return LastCode + u.used }

// Lookup returns the class and the string of an added class or code.
func (u *UserCodes) Lookup(code int) (class int, text string, found bool) {
	if e := u.entries[code]; e != nil {
		return e.class, e.text, true
	}
	return 0, "", false
}

// AddClass is MPI_Add_error_class.
func (u *UserCodes) AddClass() (int, error) { return u.add(u.LastUsed() + 1) }

// AddCode is MPI_Add_error_code. Only the binding knows whether class is a predefined one.
func (u *UserCodes) AddCode(class int, predefined bool) (int, error) {
	if predefined {
		return u.add(class)
	}
	e := u.entries[class]
	if e == nil || e.class != class {
		return 0, Invalid(Arg, "errorclass", class, "must be a predefined error class or one from MPI_Add_error_class")
	}
	code, err := u.add(class)
	if err == nil {
		e.codes++
	}
	return code, err
}

func (u *UserCodes) add(class int) (int, error) {
	if u.LastUsed() == math.MaxInt32 {
		return 0, New(Other, "no error codes are left: remove the latest ones first")
	}
	if u.entries == nil {
		u.entries = map[int]*userCode{}
	}
	u.used++
	u.entries[u.LastUsed()] = &userCode{class: class}
	return u.LastUsed(), nil
}

// AddString is MPI_Add_error_string. It replaces an earlier string.
func (u *UserCodes) AddString(code int, text string) error { return u.setString(code, text, true) }

// RemoveString is MPI_Remove_error_string. As in MPICH, there need not be one.
func (u *UserCodes) RemoveString(code int) error { return u.setString(code, "", false) }

func (u *UserCodes) setString(code int, text string, present bool) error {
	e := u.entries[code]
	if e == nil {
		return Invalid(Arg, "errorcode", code, "must come from MPI_Add_error_code or MPI_Add_error_class, and not be removed")
	}
	e.text, e.hasText = text, present
	return nil
}

// RemoveClass is MPI_Remove_error_class.
func (u *UserCodes) RemoveClass(class int) error {
	switch e := u.entries[class]; {
	case e == nil || e.class != class:
		return Invalid(Arg, "errorclass", class, "must come from MPI_Add_error_class, and not be removed")
	case e.codes > 0:
		return Invalid(Arg, "errorclass", class, "remove its %d codes with MPI_Remove_error_code first", e.codes)
	}
	return u.remove("errorclass", class)
}

// RemoveCode is MPI_Remove_error_code.
func (u *UserCodes) RemoveCode(code int) error {
	e := u.entries[code]
	if e == nil || e.class == code {
		return Invalid(Arg, "errorcode", code, "must come from MPI_Add_error_code, and not be removed")
	}
	err := u.remove("errorcode", code)
	if class := u.entries[e.class]; class != nil && err == nil {
		class.codes--
	}
	return err
}

func (u *UserCodes) remove(argument string, code int) error {
	if u.entries[code].hasText {
		return Invalid(Arg, argument, code, "remove its string with MPI_Remove_error_string first")
	}
	delete(u.entries, code)
	for u.used > 0 && u.entries[u.LastUsed()] == nil {
		u.used--
	}
	return nil
}
