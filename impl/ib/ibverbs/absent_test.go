//go:build !cgo || !ibverbs

package ibverbs

import (
	"strings"
	"testing"
)

func TestLoadNamesTheHeaders(t *testing.T) {
	if _, err := Load(); err == nil || !strings.Contains(err.Error(), "libibverbs-dev") {
		t.Errorf("got %v", err)
	}
}
