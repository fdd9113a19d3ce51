package datatype

import (
	"encoding/binary"
	"math/bits"
	"runtime"

	"gompi/impl/errs"
	"gompi/impl/mem"
)

// external32 is the packed data with every scalar big-endian and of the size
// that the standard fixes. The hosts that gompi runs on are little-endian.

// PackExternalSize is MPI_Pack_external_size.
func PackExternalSize(datarep string, incount int, t *Type) (int, error) {
	return externalSize(datarep, "incount", incount, t)
}

// PackExternal is MPI_Pack_external, with the arguments and result of Pack.
func PackExternal(datarep string, in Buffer, outbuf mem.Addr, outsize, position int) (int, error) {
	n, err := externalSize(datarep, "incount", in.Count, in.Type)
	if err == nil {
		err = checkRoom("out", outbuf, outsize, position, n)
	}
	if err != nil || n == 0 {
		return position, err
	}
	c := converter{dir: packing, buffer: in, external: outbuf.Plus(position).Bytes(n)}
	c.run()
	return position + n, nil
}

// UnpackExternal is MPI_Unpack_external, with the arguments and result of Unpack.
func UnpackExternal(datarep string, inbuf mem.Addr, insize, position int, out Buffer) (int, error) {
	n, err := externalSize(datarep, "outcount", out.Count, out.Type)
	if err == nil {
		err = checkRoom("in", inbuf, insize, position, n)
	}
	if err != nil || n == 0 {
		return position, err
	}
	c := converter{dir: unpacking, buffer: out, external: inbuf.Plus(position).Bytes(n)}
	c.run()
	return position + n, nil
}

func externalSize(datarep, argument string, count int, t *Type) (int, error) {
	if datarep != "external32" {
		return 0, errs.New(errs.UnsupportedDatarep, `argument datarep is %q: must be "external32"`, datarep)
	}
	if _, err := packedSize(argument, count, t); err != nil {
		return 0, err
	}
	return count * t.externalSize, nil // no scalar grows, so this fits too
}

// A converter follows the type signature while the buffer's packed data passes
// through its stage.
type converter struct {
	dir      direction
	buffer   Buffer
	external []byte // what is still to convert
	offset   int    // where the stage starts in the packed data
	used     int    // how much of the stage has been converted
	stage    [4096]byte
}

func (c *converter) run() {
	c.advance()
	c.elements(c.buffer.Type, c.buffer.Count)
	c.advance()
}

// advance moves the stage past what has been converted.
func (c *converter) advance() {
	if c.dir == packing {
		c.buffer.Pack(c.stage[:], c.offset+c.used)
	} else {
		c.buffer.Unpack(c.stage[:c.used], c.offset)
	}
	c.offset, c.used = c.offset+c.used, 0
}

func (c *converter) elements(t *Type, count int) {
	for len(t.members) == 1 {
		t, count = t.members[0].of, count*t.members[0].count
	}
	if t.members == nil {
		c.scalars(t, count)
		return
	}
	for range count {
		for _, m := range t.members {
			c.elements(m.of, m.count)
		}
	}
}

func (c *converter) scalars(t *Type, count int) {
	for count > 0 {
		if len(c.stage)-c.used < t.size {
			c.advance()
		}
		n := min(count, (len(c.stage)-c.used)/t.size)
		native, external := c.stage[c.used:c.used+n*t.size], c.external[:n*t.externalSize]
		if c.dir == packing {
			t.encode(external, native)
		} else {
			t.decode(native, external)
		}
		c.used, c.external, count = c.used+len(native), c.external[len(external):], count-n
	}
}

// widths gives the sizes of one number, of which a complex scalar has two.
func (t *Type) widths() (native, external int) {
	if t.family == FamilyComplex {
		return t.size / 2, t.externalSize / 2
	}
	return t.size, t.externalSize
}

func (t *Type) isX87() bool {
	return runtime.GOARCH == "amd64" && (t.format == FormatExtended || t.format == FormatComplexExtended)
}

// encode converts whole scalars. As the standard says, a narrowed one keeps its low bytes.
func (t *Type) encode(external, native []byte) {
	switch wide, narrow := t.widths(); {
	case t.isX87():
		for i := 0; i < len(native); i += wide {
			x87ToBinary128(external[i:], native[i:])
		}
	case wide == narrow:
		reverseEach(external, native, wide)
	default:
		for ; len(native) > 0; native, external = native[wide:], external[narrow:] {
			reverse(external[:narrow], native)
		}
	}
}

func (t *Type) decode(native, external []byte) {
	switch wide, narrow := t.widths(); {
	case t.isX87():
		for i := 0; i < len(native); i += wide {
			binary128ToX87(native[i:], external[i:])
		}
	case t.family == FamilyLogical: // any bit means true, but compilers know only 1
		clear(native)
		for i, b := range external {
			if b != 0 {
				native[i-i%wide] = 1
			}
		}
	case wide == narrow:
		reverseEach(native, external, wide)
	default:
		for ; len(native) > 0; native, external = native[wide:], external[narrow:] {
			reverse(native[:narrow], external)
			var sign byte
			if t.format == FormatInt64 {
				sign = byte(int8(external[0]) >> 7)
			}
			for i := narrow; i < wide; i++ {
				native[i] = sign
			}
		}
	}
}

// reverse fills dst with the first bytes of src, last first.
func reverse(dst, src []byte) {
	for i := range dst {
		dst[i] = src[len(dst)-1-i]
	}
}

func reverseEach(dst, src []byte, width int) {
	switch width {
	case 1:
		copy(dst, src)
	case 4:
		for i := 0; i < len(src); i += 4 {
			binary.BigEndian.PutUint32(dst[i:], binary.LittleEndian.Uint32(src[i:]))
		}
	case 8:
		for i := 0; i < len(src); i += 8 {
			binary.BigEndian.PutUint64(dst[i:], binary.LittleEndian.Uint64(src[i:]))
		}
	default:
		for i := 0; i < len(src); i += width {
			reverse(dst[i:i+width], src[i:])
		}
	}
}

// The two formats of long double share their sign and exponent. x87 stores the
// leading bit and 63 more; binary128 implies it and stores 112.
const (
	exponentMask = 1<<15 - 1
	leadingBit   = 1 << 63
	extraBits    = 112 - 63
)

func x87ToBinary128(dst, src []byte) {
	significand, head := binary.LittleEndian.Uint64(src), uint64(binary.LittleEndian.Uint16(src[8:]))
	if head&exponentMask == 0 {
		head |= significand >> 63 // a pseudo-denormal is worth the smallest normal exponent
	}
	binary.BigEndian.PutUint64(dst, head<<48|significand<<1>>16)
	binary.BigEndian.PutUint64(dst[8:], significand<<extraBits)
}

// binary128ToX87 rounds to nearest, and ties to even.
func binary128ToX87(dst, src []byte) {
	high, low := binary.BigEndian.Uint64(src), binary.BigEndian.Uint64(src[8:])
	head, fraction, rest := high>>48, high<<16>>1|low>>extraBits, low<<(64-extraBits)
	if head&exponentMask != exponentMask {
		_, up := bits.Add64(rest, leadingBit-1, fraction&1)
		fraction += up
		head += fraction >> 63
		fraction &^= leadingBit
	} else if fraction == 0 && rest != 0 {
		fraction = leadingBit >> 1 // a NaN must not become an infinity
	}
	if head&exponentMask != 0 {
		fraction |= leadingBit
	}
	binary.LittleEndian.PutUint64(dst, fraction)
	binary.LittleEndian.PutUint64(dst[8:], head)
}
