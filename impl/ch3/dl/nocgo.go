//go:build !cgo

package dl

import (
	"fmt"

	"gompi/impl/ch3/channel"
	"gompi/impl/param"
)

// Load refuses every name, since this build cannot call C.
func Load(name string, _ *param.Settings) (channel.Channel, error) {
	return nil, fmt.Errorf("cannot load the channel %q: this gompi was built without cgo", name)
}
