package tests

import (
	"os"
	"slices"
	"testing"

	"gompi/tests/rig"
	"gompi/tests/suite"
)

// TestStandardABI makes one run of each C program, built against the standard ABI.
// With TEST_STANDARD_ABI=all it makes every run of every build.
func TestStandardABI(t *testing.T) {
	for _, p := range suite.C(t) {
		t.Run(p.Name(), func(t *testing.T) {
			if p.NeedsMPICHsABI() || p.NeedsGompi() && rig.IsPeer(t) {
				t.Skip("this program checks what only MPICH's ABI or only gompi promises")
			}
			if !p.Alone() {
				t.Parallel()
			}
			builds, runs := p.Builds(), p.Runs()
			if os.Getenv("TEST_STANDARD_ABI") != "all" {
				builds, runs = builds[:1], []suite.Run{p.CheapestRun()}
			}
			for _, build := range builds {
				binary := p.Compile(t, slices.Concat(build, []string{rig.StandardABI})...)
				for _, r := range runs {
					r.Check(t, rig.Run(t, r.Job(binary)))
				}
			}
		})
	}
}
