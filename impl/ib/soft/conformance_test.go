package soft

import (
	"testing"

	"gompi/impl/ib/verbs"
	"gompi/impl/ib/verbs/verbstest"
)

func TestConformance(t *testing.T) {
	for name, faults := range map[string]string{"infiniband": "", "roce": "roce,scramble"} {
		t.Run(name, func(t *testing.T) {
			verbstest.Run(t, verbstest.Subject{Provider: func() (verbs.Provider, error) { return newProvider(faults) }})
		})
	}
}
