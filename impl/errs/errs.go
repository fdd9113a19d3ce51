// Package errs holds MPI's error classes and the error type that carries one.
package errs

import (
	"errors"
	"fmt"
)

// Error is a failure with its MPI class and a sentence for the user.
type Error struct {
	Class Class
	Text  string
}

func (e *Error) Error() string { return e.Text }

// New returns an error of the given class.
func New(class Class, format string, args ...any) error {
	return &Error{Class: class, Text: fmt.Sprintf(format, args...)}
}

// Invalid reports a bad argument by its name in the MPI standard. The rule
// says what a good value looks like.
func Invalid(class Class, argument string, value any, rule string, args ...any) error {
	return New(class, "argument %s is %v: %s", argument, value, fmt.Sprintf(rule, args...))
}

// ClassOf returns Success for nil and Other for an error without a class.
func ClassOf(err error) Class {
	if err == nil {
		return Success
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return Other
}
