package gate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
)

// The handshake has four steps, each of fixed length:
//
//	dialler   greeting: magic, the listener's number, the caller's, a nonce
//	listener  a nonce, and its proof
//	dialler   its proof
//	listener  one byte
//
// A proof is an HMAC-SHA-256, keyed with the secret, of the prover's role, the
// greeting and the listener's nonce. So it fits no other connection.

// magic ends in the version of the handshake.
const magic = "gompi\x00\x00\x01"

const (
	nonceBytes    = 16
	greetingBytes = len(magic) + 8 + 8 + nonceBytes

	asListener = 'L'
	asDialler  = 'D'
)

var (
	errStranger    = errors.New("something else listens there")
	errWrongSecret = errors.New("it does not know the job's secret")
)

// transcript is a greeting and the listener's nonce.
type transcript [greetingBytes + nonceBytes]byte

func (t *transcript) proof(secret Secret, role byte) []byte {
	mac := hmac.New(sha256.New, secret[:])
	mac.Write([]byte{role})
	mac.Write(t[:])
	return mac.Sum(nil)
}

func (t *transcript) check(conn io.Reader, secret Secret, role byte) error {
	var proof [sha256.Size]byte
	if _, err := io.ReadFull(conn, proof[:]); err != nil {
		return err
	}
	if !hmac.Equal(proof[:], t.proof(secret, role)) {
		return errWrongSecret
	}
	return nil
}

// challenge takes the dialler through the first two steps.
func challenge(conn io.ReadWriter, secret Secret, listener, caller uint64) (*transcript, error) {
	t := new(transcript)
	numbers := t[copy(t[:], magic):]
	binary.LittleEndian.PutUint64(numbers, listener)
	binary.LittleEndian.PutUint64(numbers[8:], caller)
	randomize(numbers[16:][:nonceBytes])
	if err := Send(conn, t[:greetingBytes]); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(conn, t[greetingBytes:]); err != nil {
		return nil, err
	}
	return t, t.check(conn, secret, asListener)
}

// enter takes the dialler through the last two.
func (t *transcript) enter(conn io.ReadWriter, secret Secret) error {
	if err := Send(conn, t.proof(secret, asDialler)); err != nil {
		return err
	}
	_, err := io.ReadFull(conn, make([]byte, 1))
	return err
}

// examine takes the listener through the first three.
func examine(conn io.ReadWriter, secret Secret, listener uint64) (caller uint64, err error) {
	t := new(transcript)
	if _, err = io.ReadFull(conn, t[:greetingBytes]); err != nil {
		return 0, err
	}
	numbers := t[len(magic):]
	if string(t[:len(magic)]) != magic || binary.LittleEndian.Uint64(numbers) != listener {
		return 0, errStranger
	}
	nonce := t[greetingBytes:]
	randomize(nonce)
	if err = Send(conn, append(nonce[:nonceBytes:nonceBytes], t.proof(secret, asListener)...)); err != nil {
		return 0, err
	}
	return binary.LittleEndian.Uint64(numbers[8:]), t.check(conn, secret, asDialler)
}

// welcome is the listener's last step.
func welcome(conn io.Writer) error {
	err := Send(conn, []byte{1})
	return err
}
