package launch

import "gompi/impl/protocol/profile"

// messageName is the same at both ends, since the device numbers the messages between two ranks.
type messageName struct {
	context  uint64
	from, to int32
	sequence uint32
}

// arrowEnd is a moment within a call, by its host's clock. It is missing if time is 0.
type arrowEnd struct {
	time                   int64
	rank, restarts, thread int32
}

func (e arrowEnd) life() life { return life{int(e.rank), int(e.restarts)} }

type arrow struct{ tail, head arrowEnd }

// arrows pairs the ends of messages.
type arrows struct {
	list  []arrow
	index map[messageName]int
}

func newArrows() *arrows { return &arrows{index: map[messageName]int{}} }

func (a *arrows) add(from life, e *profile.Event, _ string) {
	name := messageName{e.Comm, int32(from.rank), e.Out.Peer, e.Number}
	if e.Kind == profile.Received {
		name.from, name.to = e.In.Peer, int32(from.rank)
	} else if e.Kind != profile.Sent {
		return
	}
	i, known := a.index[name]
	if !known {
		i, a.list = len(a.list), append(a.list, arrow{})
		a.index[name] = i
	}
	end := &a.list[i].tail
	if e.Kind == profile.Received {
		end = &a.list[i].head
	}
	// A restarted rank goes through its messages again, but each has travelled only once.
	if end.time == 0 || int32(from.restarts) < end.restarts {
		*end = arrowEnd{e.Start, int32(from.rank), int32(from.restarts), e.Thread}
	}
}

// whole yields the arrows that have both ends.
func (a *arrows) whole(yield func(arrow) bool) {
	for _, one := range a.list {
		if one.tail.time != 0 && one.head.time != 0 && !yield(one) {
			return
		}
	}
}
