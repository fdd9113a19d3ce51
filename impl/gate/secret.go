// Package gate makes TCP connections that only the members of a job can open.
//
// A listener advertises all its addresses, and a dialler finds one that works.
// Both ends prove that they know the job's secret, without sending it.
package gate

import (
	"encoding/binary"
	"encoding/hex"
	"errors"

	"golang.org/x/sys/unix"
)

// Secret is what the members of one job share.
type Secret [32]byte

// NewSecret returns a random secret.
func NewSecret() (s Secret) {
	randomize(s[:])
	return s
}

// Text returns the secret as ParseSecret reads it. It is not String, so that no message prints it by accident.
func (s Secret) Text() string { return hex.EncodeToString(s[:]) }

// ParseSecret undoes Text.
func ParseSecret(text string) (s Secret, err error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(s) {
		return s, errors.New("the job's secret is damaged: it must be 64 hexadecimal digits")
	}
	return Secret(raw), nil
}

// randomize fills at most 256 bytes, which the kernel never does in part.
func randomize(b []byte) {
	for {
		_, err := unix.Getrandom(b, 0)
		if err == nil {
			return
		}
		if !errors.Is(err, unix.EINTR) {
			panic("the kernel gives no random numbers: getrandom: " + err.Error())
		}
	}
}

// Unique returns a number from the kernel. The runtime's random numbers repeat
// in two processes that have forked from one.
func Unique() uint64 {
	var raw [8]byte
	randomize(raw[:])
	return binary.NativeEndian.Uint64(raw[:])
}
