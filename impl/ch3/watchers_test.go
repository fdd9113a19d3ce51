package ch3

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"gompi/impl/ch3/inproc"
	"gompi/impl/datatype"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/protocol"
	"gompi/impl/request"
)

func TestStackedProtocolsSeeEveryTransfer(t *testing.T) {
	var seen []string
	watcher := func(name string) *protocol.Protocol {
		see := func(what string) func(protocol.Transfer) any {
			return func(t protocol.Transfer) any {
				seen = append(seen, fmt.Sprint(name, " ", what, " ", t.Peer, t.Key.Tag, t.Data.Size()))
				return name + "'s " + what
			}
		}
		return &protocol.Protocol{Name: name, Sending: see("send"), Posting: see("receive"),
			Completed: func(_ request.ID, status request.Status, kept any) {
				seen = append(seen, fmt.Sprint(kept, " ends ", status.Bytes))
			}}
	}
	prober := &protocol.Protocol{Probed: func(wanted request.Key, status *request.Status) {
		seen = append(seen, fmt.Sprint("probe ", wanted.Tag, status != nil))
	}}
	fabric, launchers, ranks := inproc.NewFabric(inproc.Options{}), pmi.InProcess(2), make([]rank, 2)
	stacks := []protocol.Stack{{watcher("upper"), prober, watcher("lower")}, {{Name: "blind"}}}
	together(ranks, func(i int, _ rank) {
		config := Config{Settings: param.Defaults(), Owner: NewOwner(), PMI: launchers[i], Protocols: stacks[i],
			Routes: []Route{{Name: "inproc", Channel: fabric.Channel(), Local: true}}}
		config.Owner.Lock()
		d, err := Open(config)
		if err != nil {
			panic(err)
		}
		if laneIsOpen := d.Engine().Inbox != 0; laneIsOpen && i == 0 {
			t.Error("the fast lane could pass the protocols by")
		}
		world, bytes := &Context{ID: 8, Rank: i, Peers: group.Range(0, 2)}, make([]byte, 6)
		buffer := func(n int) datatype.Buffer { return datatype.Bytes(mem.AddrOf(bytes), n) }
		if i == 0 {
			d.Peek(world, 1, 9)
			_ = d.Send(world, buffer(2), 1, 3, Standard)
			d.Recv(world, buffer(6), request.AnySource, 4)
			d.Wait(d.Isend(world, buffer(1), 1, 5, Standard))
			want := []string{"probe 9 false",
				"upper send 1 3 2", "lower send 1 3 2", "lower's send ends 0", "upper's send ends 0",
				"upper receive -1 4 6", "lower receive -1 4 6", "lower's receive ends 5", "upper's receive ends 5",
				"upper send 1 5 1", "lower send 1 5 1", "lower's send ends 0", "upper's send ends 0"}
			if !slices.Equal(seen, want) {
				t.Errorf("got %q\nwant %q", seen, want)
			}
		} else {
			d.Recv(world, buffer(6), 0, 3)
			_ = d.Send(world, buffer(5), 0, 4, Standard)
			d.Recv(world, buffer(6), 0, 5)
		}
		runtime.KeepAlive(bytes)
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
}
