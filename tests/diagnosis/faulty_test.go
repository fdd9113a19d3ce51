// Package diagnosis_test runs faulty programs, and checks what gompi says of them.
package diagnosis_test

import (
	"testing"

	"gompi/tests/faulty"
	"gompi/tests/rig"
)

func TestFaultyPrograms(t *testing.T) {
	for _, p := range faulty.All(t) {
		t.Run(p.Name(), func(t *testing.T) {
			t.Parallel()
			job := p.Job(t)
			alone := rig.Start(t, job)
			job.Flags = append(job.Flags, onTwoHosts...)
			p.Check(t, rig.Run(t, job))
			p.Check(t, alone.Wait())
		})
	}
}
