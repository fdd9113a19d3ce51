//go:build !cgo || !ibverbs

package ibverbs

import (
	"errors"

	"gompi/impl/ib/verbs"
)

// Load says that this build has no provider.
func Load() (verbs.Provider, error) {
	return nil, errors.New("this gompi was built without the headers of libibverbs: " +
		"install libibverbs-dev or rdma-core-devel and run make again (a plain go build needs -tags ibverbs)")
}
