package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gompi/impl/request"
)

// ReportLeftovers is for when all ranks have flushed and met. end is the site of MPI_Finalize, if this is it.
func (k *Checker) ReportLeftovers(end Site) {
	k.Flush()
	ending := "ends"
	if end != "" {
		ending = "calls MPI_Finalize at {b}"
	}
	k.reportRequests(end, ending)
	k.reportMessages(end, ending)
	k.reportCollectives(end, ending)
	k.settle()
}

func (k *Checker) reportRequests(end Site, ending string) {
	left := slices.SortedFunc(maps.Values(k.operations.byRequest), func(a, b *operation) int { return a.serial - b.serial })
	for _, o := range left {
		k.report(finding{
			kind: "request left over", a: o.site, b: end,
			text:   fmt.Sprintf("rank %d starts a %s at {a}, and %s without completing it", k.config.Rank, o.what, ending),
			remedy: "Complete each request with a wait or test. Cancel first a receive that no message will match.",
		})
	}
	for r := range k.messages.freed {
		k.report(finding{
			kind: "request left over", a: r.site, b: end,
			text:   fmt.Sprintf("rank %d starts a receive at {a}, frees its request, and %s before any message matches it", k.config.Rank, ending),
			remedy: "Cancel the receive before freeing its request, or send its message.",
		})
	}
}

// reportMessages asks the device which still wait, since some that were announced may have been cancelled.
func (k *Checker) reportMessages(end Site, ending string) {
	for _, r := range k.records {
		if m := k.messages.announced[envelope{int(r.Peer), r.Sequence}]; r.Kind == request.Message && m != nil && !k.revoked(r.Key.Context) {
			k.report(finding{
				kind: "message left over", a: m.site, b: end,
				text: fmt.Sprintf("rank %d sends %v at {a} (tag %d, %s), and rank %d %s without receiving it",
					m.from, m.data, m.tag, m.comm, k.config.Rank, ending),
				remedy: "Receive every message: check the destination, the tag and the communicator on both sides.",
			})
		}
	}
}

// reportCollectives names the first call on each communicator that a rank has left out.
func (k *Checker) reportCollectives(end Site, ending string) {
	left := slices.SortedFunc(maps.Values(k.meetings), func(a, b *half) int {
		return cmp.Or(a.serial-b.serial, cmp.Compare(a.context, b.context), a.from-b.from)
	})
	reported := map[int64]bool{}
	for _, h := range left {
		if h.block != wholeCall || reported[h.context] || k.revoked(uint64(h.context)) {
			continue
		}
		reported[h.context] = true
		absent := fmt.Sprintf("rank %d %s", k.config.Rank, ending)
		if h.own != nil {
			absent = fmt.Sprintf("rank %d ends", h.from)
		}
		k.report(finding{
			kind: "collective left over", a: h.site, b: end,
			text: fmt.Sprintf("rank %d calls %s at {a} (collective %d on %s), and %s without calling it",
				h.process, h.name, h.serial, h.commName, absent),
			remedy: "Make each collective call on all ranks of the communicator.",
		})
	}
}
