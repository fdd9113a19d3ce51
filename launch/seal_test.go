package launch

import (
	"strings"
	"testing"

	"gompi/impl/gate"
)

func TestOnlyTheJobReadsASealedPort(t *testing.T) {
	const port = "the right to connect"
	ours, theirs := supervisor{secret: gate.NewSecret()}, supervisor{secret: gate.NewSecret()}
	sealed := ours.seal(port)
	if text, err := ours.unseal(sealed); text != port || err != nil || strings.Contains(sealed, port) {
		t.Errorf("%q opens as %q, %v", sealed, text, err)
	}
	if text, err := theirs.unseal(sealed); err == nil {
		t.Errorf("another job reads %q", text)
	}
	if text, err := ours.unseal(""); err == nil {
		t.Errorf("nothing opens as %q", text)
	}
}
