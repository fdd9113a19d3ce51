package ckpt

import (
	"errors"
	"fmt"
	"syscall"

	"gompi/impl/errs"
)

// Kind says what a Failure means for the job. In a vote the lowest prevails.
type Kind uint8

// The kinds of failure.
const (
	// Fatal leaves nothing that the job could go on from.
	Fatal Kind = iota + 1
	// Damaged is a checkpoint that cannot be read back.
	Damaged
	// Refused is the program's or the user's mistake.
	Refused
	// Unsaved is a checkpoint that the storage did not take. The job can go on.
	Unsaved
)

// Failure is an error that all ranks can share.
type Failure struct {
	Kind  Kind
	Class errs.Class
	Text  string
	rank  int // that met it
}

func (f *Failure) Error() string { return f.Text }

// Unwrap gives the failure its MPI class.
func (f *Failure) Unwrap() error { return &errs.Error{Class: f.Class, Text: f.Text} }

// KindOf returns 0 for nil, and Refused for an error that is no Failure.
func KindOf(err error) Kind {
	if err == nil {
		return 0
	}
	return failureOf(err).Kind
}

func failureOf(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{Kind: Refused, Class: errs.ClassOf(err), Text: err.Error()}
}

func fail(kind Kind, class errs.Class, format string, args ...any) error {
	return &Failure{Kind: kind, Class: class, Text: fmt.Sprintf(format, args...)}
}

// reword puts words before a failure's own.
func reword(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	f := *failureOf(err)
	f.Text = fmt.Sprintf(format, args...) + ": " + f.Text
	return &f
}

func damaged(path, format string, args ...any) error {
	return fail(Damaged, errs.IO, "%s %s", path, fmt.Sprintf(format, args...))
}

// unsaved explains a failure of the file system.
func unsaved(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		return fail(Unsaved, errs.NoSpace, "%v; the folder needs room for three checkpoints", err)
	case errors.Is(err, syscall.EDQUOT):
		return fail(Unsaved, errs.Quota, "%v; the folder needs room for three checkpoints", err)
	case errors.Is(err, syscall.EFBIG):
		return fail(Unsaved, errs.NoSpace, "%v; raise `ulimit -f`", err)
	}
	return fail(Unsaved, errs.IO, "%v; the folder must be one that all hosts see and that you may write", err)
}

// maxText lets a failure travel in one frame.
const maxText = 2 << 10

func (w *writer) failure(err error) {
	if err == nil {
		w.number(0)
		return
	}
	f := failureOf(err)
	w.number(int(f.Kind), int(f.Class), f.rank)
	w.text(f.Text[:min(len(f.Text), maxText)])
}

func (r *reader) failure() error {
	kind := Kind(r.number())
	if kind == 0 {
		return nil
	}
	return &Failure{Kind: kind, Class: errs.Class(r.number()), rank: r.number(), Text: r.text()}
}
