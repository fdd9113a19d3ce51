package wire

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged is for bytes that no gompi of this protocol would send.
var ErrDamaged = errors.New("a message is damaged")

// Codec reads or writes values, so that one function states a layout for both.
type Codec struct {
	data    []byte
	reading bool
	damaged bool
}

// Encode returns the bytes of what layout visits.
func Encode(layout func(*Codec)) []byte {
	var c Codec
	layout(&c)
	return c.data
}

// Decode fills what layout visits, which must use up the data.
func Decode(data []byte, layout func(*Codec)) error {
	c := Codec{data: data, reading: true}
	if layout(&c); c.damaged || len(c.data) > 0 {
		return ErrDamaged
	}
	return nil
}

// Number visits an integer, which is never negative.
func Number[T ~int | ~int64 | ~uint8](c *Codec, value *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*value))
		return
	}
	n, size := binary.Uvarint(c.data)
	if size <= 0 || T(n) < 0 || uint64(T(n)) != n {
		c.damaged, *value = true, 0
		return
	}
	c.data, *value = c.data[size:], T(n)
}

// Bool visits a truth value.
func Bool(c *Codec, value *bool) {
	var n uint8
	if *value {
		n = 1
	}
	if Number(c, &n); c.reading {
		*value = n != 0
	}
}

// length visits a count of things that each take at least one more byte.
func (c *Codec) length(n int) int {
	if Number(c, &n); c.reading && n > len(c.data) {
		c.damaged = true
		return 0
	}
	return n
}

// String visits any bytes.
func String(c *Codec, value *string) {
	if n := c.length(len(*value)); c.reading {
		*value, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *value...)
	}
}

// List visits each item of a list. In reading, the list grows only as items arrive.
func List[T any](c *Codec, list *[]T, item func(*Codec, *T)) {
	n := c.length(len(*list))
	for i := 0; i < n && !c.damaged; i++ {
		if c.reading {
			*list = append(*list, *new(T))
		}
		item(c, &(*list)[i])
	}
}
