package ring

import (
	"bytes"
	"testing"
	"time"

	"gompi/impl/mem"
)

var gaugedShape = Shape{Bytes: 64 << 10, MaxFrame: 1000}

// outletAt returns an outlet whose memory is all ones, with its reader and writer at the given positions.
func outletAt(t *testing.T, head, tail int) (*Outlet, []byte) {
	region, err := mem.Map(gaugedShape.Footprint())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(region.Unmap)
	o := &Outlet{Writer: NewWriter(region.Addr(), gaugedShape)}
	o.Writer.Tail, o.Writer.control().Head = uint64(tail), uint64(head)
	frames := o.Writer.Frames.Bytes(gaugedShape.Footprint() - ControlBytes)
	copy(frames, bytes.Repeat([]byte{1}, len(frames)))
	return o, frames
}

func TestGaugeWritesOnlyToFreeRoom(t *testing.T) {
	lap, measured := gaugedShape.Bytes, 0
	for tail := lap; tail < 2*lap; tail += 61 * LineBytes {
		for _, free := range []int{0, FlushAhead + 4*gaugeBytes, FlushAhead + 4*gaugeBytes + 2*LineBytes, lap} {
			o, frames := outletAt(t, tail+free-lap, tail)
			o.Gauge()
			if o.Writer.Tail != uint64(tail) || o.GaugeAt <= uint64(tail) {
				t.Fatalf("from %d, the tail is at %d and the next gauge at %d", tail, o.Writer.Tail, o.GaugeAt)
			}
			first, last := bytes.IndexByte(frames, 0), bytes.LastIndexByte(frames, 0)
			if first < 0 {
				continue
			}
			if measured++; first < tail-lap+FlushAhead || last >= min(tail-lap+free, lap) {
				t.Fatalf("with %d bytes free from %d on, it wrote from %d to %d", free, tail-lap, first, last)
			}
		}
	}
	if measured == 0 {
		t.Error("it never measured")
	}
}

// This holds whatever the clock says.
func TestOneGaugeDoesNotChangeTheVerdict(t *testing.T) {
	lap := gaugedShape.Bytes
	o, _ := outletAt(t, lap, lap)
	for i := range 40 {
		before, doubted := i&1 != 0, i&2 != 0
		o.Distant, o.Doubted = before, doubted
		o.Gauge()
		if soon := o.GaugeAt < uint64(2*lap); !doubted && o.Distant != before || doubted && o.Doubted || soon != o.Doubted {
			t.Fatalf("from distant %t and doubted %t: %+v", before, doubted, *o)
		}
	}
}

func TestOnlyTwoClearTimesChangeTheVerdict(t *testing.T) {
	var o Outlet
	for i, c := range []struct {
		cached  time.Duration // against 100
		distant bool
	}{{120, false}, {120, false}, {170, false}, {40, false}, {170, false}, {170, true}, {95, true}, {95, true}, {40, true}, {40, false}} {
		if o.judge(c.cached, 100); o.Distant != c.distant {
			t.Fatalf("after measurement %d, distant is %t", i, o.Distant)
		}
	}
}

func TestGaugeAllocatesNothing(t *testing.T) {
	o, _ := outletAt(t, gaugedShape.Bytes, gaugedShape.Bytes)
	if n := testing.AllocsPerRun(10, o.Gauge); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
