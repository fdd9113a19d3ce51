package main

import (
	"fmt"
	"io"
	"slices"

	"gompi/bench/ibcounts"
	"gompi/bench/rounds"
)

// countRows are gompi's alone. All but the last count instead of timing.
var countRows = []row{{name: messageCounts}, {name: pinnedMemory}, chosenRounds, allRounds, checkpointRow}

var chosenRounds, allRounds = row{name: "rounds"}, row{name: "rounds-all"}

const messageCounts, pinnedMemory = "ib-messages", "ib-pinned"

func (r row) counts() bool { return slices.Contains(countRows, r) }

func writeCounts(w io.Writer, rows []row, o *options, work string) (err error) {
	var program ibcounts.Program
	if rows[0].name == messageCounts || rows[0].name == pinnedMemory {
		program, err = ibcounts.Build(o.prefix, work)
	}
	for _, r := range rows {
		switch {
		case err != nil:
		case r.name == messageCounts:
			err = writeMessageCounts(w, program)
		case r.name == pinnedMemory:
			err = writePinnedMemory(w, program, 8, 64)
		case r == chosenRounds:
			err = rounds.WriteChosen(w)
		case r == allRounds:
			err = rounds.WriteAll(w)
		case r == checkpointRow:
			var results samples
			if results, err = measureCheckpoint(o, work, checkpointBytes); err == nil {
				writeCheckpoint(w, results, checkpointBytes)
			}
		}
	}
	return err
}

func writeMessageCounts(w io.Writer, program ibcounts.Program) error {
	const mebibyte, sends = 1 << 20, 1000
	reports, err := program.Run(2, ibcounts.OneWay, mebibyte, sends)
	if err != nil {
		return err
	}
	idle, err := program.Run(2, ibcounts.OneWay, mebibyte, 0)
	if err != nil {
		return err
	}
	fmt.Fprint(w, "\n| ib, per message | work requests | bytes copied | bytes not copied | registrations | calls into C |\n|---|--:|--:|--:|--:|--:|\n")
	for _, size := range []struct {
		title string
		bytes int
	}{{"8 B", 8}, {"4 KiB", 4 << 10}, {"64 KiB", 64 << 10}, {"1 MiB", mebibyte}} {
		c, err := program.PerMessage(size.bytes)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "| %s | %.2f | %.0f | %.0f | %.2f | %.2f |\n",
			size.title, c["work-requests"], c["copied-bytes"], c["direct-bytes"], c["registrations"], c["calls"])
	}
	fmt.Fprintf(w, "\nBoth ends of a ping-pong together, on %s. Bytes copied are those put in send buffers, headers included, "+
		"and the receiver copies them out again. Calls leave out polls that found nothing. "+
		"Registrations for %d sends of one 1 MiB buffer: %d (cache: %s).\n",
		reports[0].Port, sends, reports[0].Counts["registrations"]-idle[0].Counts["registrations"], reports[0].Cache)
	return nil
}

func writePinnedMemory(w io.Writer, program ibcounts.Program, peerCounts ...int) error {
	fmt.Fprint(w, "\n| ib, per rank | pinned KiB | ratio |\n|---|--:|--:|\n")
	first := 0
	for _, peers := range peerCounts {
		report, err := program.WithPeers(peers)
		if err != nil {
			return err
		}
		pinned := report.Counts["pinned-bytes"]
		if first == 0 {
			first = pinned
		}
		fmt.Fprintf(w, "| %d peers | %d | %.2f |\n", peers, pinned>>10, float64(pinned)/float64(first))
	}
	fmt.Fprint(w, "\nThe channel's buffers are counted. What a driver pins for each queue pair is an estimate.\n")
	return nil
}
