//go:build race

package ring

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// The property tests are only worth running under the race detector if it sees into rings.
func TestPlantedRaceIsCaught(t *testing.T) {
	if os.Getenv("RING_PLANT_RACE") != "" {
		writeAfterCommit(t)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestPlantedRaceIsCaught$")
	child.Env = append(os.Environ(), "RING_PLANT_RACE=1")
	if output, err := child.CombinedOutput(); err == nil || !strings.Contains(string(output), "DATA RACE") {
		t.Errorf("the race went unnoticed: %v\n%s", err, output)
	}
}

func writeAfterCommit(t *testing.T) {
	w, r := newRing(t)
	read := make(chan byte)
	go func() {
		for ; ; runtime.Gosched() {
			if frame, _ := r.Peek(); frame != 0 {
				read <- frame.Bytes(1)[0]
				return
			}
		}
	}()
	frame := w.Reserve(1)
	w.Commit(1)
	frame.Bytes(1)[0] = 1
	<-read
}
