package datatype

import (
	"fmt"
	"math/bits"
	"strings"
)

// Signature stands for a sequence of scalar types. Equal sequences have equal
// signatures in every process, however their datatypes were built.
type Signature int64

// AnySignature is that of data with MPI_BYTE or MPI_PACKED in it, which may hold any types.
const AnySignature Signature = -1

// Matches reports whether data of the same length may be received as the other.
func (s Signature) Matches(other Signature) bool {
	return s == other || s == AnySignature || other == AnySignature
}

// digest is a sequence as a polynomial modulo a prime, so that repeats cost a logarithm.
type digest struct {
	value, scale uint64
	untyped      bool
}

const (
	digestPrime = 1<<61 - 1
	digestBase  = 0x1b873593_9e3779b9
)

func product(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return bits.Rem64(high, low, digestPrime)
}

func (d digest) then(next digest) digest {
	return digest{(product(d.value, next.scale) + next.value) % digestPrime, product(d.scale, next.scale), d.untyped || next.untyped}
}

func (d digest) times(n int) digest {
	all := digest{scale: 1}
	for ; n > 0; n, d = n>>1, d.then(d) {
		if n&1 != 0 {
			all = all.then(d)
		}
	}
	return all
}

// Signatures works signatures out, and remembers its work. The zero value is ready.
type Signatures struct {
	digests map[*Type]digest
	names   map[*Type]string
}

// remembered bounds how many types a Signatures keeps from the collector.
const remembered = 4096

// Of returns the signature of the first bytes of any number of t. If they end
// inside a scalar, it is that of no whole sequence.
func (s *Signatures) Of(t *Type, bytes int) Signature {
	if s.digests == nil || len(s.digests) > remembered {
		s.digests = map[*Type]digest{}
	}
	d := digest{scale: 1}
	for bytes > 0 && t.size > 0 {
		d, bytes = d.then(s.digest(t).times(bytes/t.size)), bytes%t.size
		if t.members == nil {
			break
		}
		for _, m := range t.members {
			if bytes < m.count*m.of.size {
				t = m.of
				break
			}
			d, bytes = d.then(s.digest(m.of).times(m.count)), bytes-m.count*m.of.size
		}
	}
	if bytes > 0 {
		d = d.then(digest{value: uint64(bytes), scale: digestBase})
	}
	if d.untyped {
		return AnySignature
	}
	return Signature(d.value)
}

func (s *Signatures) digest(t *Type) digest {
	d, known := s.digests[t]
	if known {
		return d
	}
	if d.scale = 1; t.members == nil {
		for _, c := range []byte(t.basic.name) {
			d.value = (product(d.value, 257) + uint64(c)) % digestPrime
		}
		d.scale, d.untyped = digestBase, t.basic == Byte || t.basic == Packed
	}
	for _, m := range t.members {
		d = d.then(s.digest(m.of).times(m.count))
	}
	s.digests[t] = d
	return d
}

// Spell returns one element's scalars for a reader, such as "{MPI_INT, 3 x MPI_DOUBLE}". A long list is cut short.
func (s *Signatures) Spell(t *Type) string {
	if t.name != "" {
		return t.name
	}
	name, known := s.names[t]
	if !known {
		if s.names == nil || len(s.names) > remembered {
			s.names = map[*Type]string{}
		}
		var text strings.Builder
		t.spellMembers(&text)
		name = "{" + text.String() + "}"
		s.names[t] = name
	}
	return name
}

func (t *Type) spellMembers(text *strings.Builder) {
	const longest = 80
	members := t.members
	if t.basic != nil {
		members = []member{{t.size / t.basic.size, t.basic}}
	}
	for i, m := range members {
		if i > 0 {
			text.WriteString(", ")
		}
		if text.Len() > longest {
			text.WriteString("...")
			return
		}
		if basic := m.of.basic; basic != nil {
			m = member{m.count * m.of.size / basic.size, basic}
		}
		if m.count > 1 {
			fmt.Fprintf(text, "%d x ", m.count)
		}
		if text.WriteString(m.of.name); m.of.name == "" {
			text.WriteByte('{')
			m.of.spellMembers(text)
			text.WriteByte('}')
		}
	}
}
