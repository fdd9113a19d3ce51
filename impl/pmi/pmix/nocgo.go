//go:build !cgo

package pmix

import (
	"fmt"
	"time"

	"gompi/impl/pmi"
)

// Connect fails: loading a library takes cgo.
func Connect(library string, _ time.Duration, getenv func(string) string) (pmi.Unplaced, error) {
	return nil, fmt.Errorf("this program was built without cgo, and cannot load %s", candidates(library, getenv)[0])
}

// Load fails as Connect does.
func Load(library string, getenv func(string) string) error {
	_, err := Connect(library, 0, getenv)
	return err
}
