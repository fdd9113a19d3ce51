//go:build cgo && ibverbs

package ibverbs

/*
#cgo CFLAGS: -Wall -Werror
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "library.h"
*/
import "C"

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

type provider struct{ library *C.ibverbs_library }

// Load loads libibverbs.
func Load() (verbs.Provider, error) { return load("libibverbs.so.1") }

func load(file string) (verbs.Provider, error) {
	name := C.CString(file)
	defer C.free(unsafe.Pointer(name))
	library := new(C.ibverbs_library)
	if cause := C.ibverbs_load(name, library); cause != nil {
		defer C.free(unsafe.Pointer(cause))
		return nil, fmt.Errorf("cannot load libibverbs (%s): install libibverbs1 and ibverbs-providers, or rdma-core", C.GoString(cause))
	}
	return provider{library}, nil
}

// failure turns the result of a wrapper into an error that names the verb.
func failure(verb string, errno C.int) error {
	if errno == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", verb, unix.Errno(errno))
}

// visit shows each device, which is valid only meanwhile unless it is opened.
func (p provider) visit(see func(name string, found *C.struct_ibv_device)) error {
	var list **C.struct_ibv_device
	var n C.int
	switch errno := C.ibverbs_list(p.library, &n, &list); errno {
	case 0:
	case C.ENOSYS: // the kernel has no RDMA support loaded
		return nil
	default:
		return failure("ibv_get_device_list", errno)
	}
	defer C.ibverbs_free_list(p.library, list)
	for _, found := range unsafe.Slice(list, n) {
		see(C.GoString(&found.name[0]), found)
	}
	return nil
}

func (p provider) List() (names []string, err error) {
	err = p.visit(func(name string, _ *C.struct_ibv_device) { names = append(names, name) })
	return names, err
}

func (p provider) Open(wanted string) (opened verbs.Device, err error) {
	err = fmt.Errorf("%q: %w", wanted, unix.ENODEV)
	if unlisted := p.visit(func(name string, found *C.struct_ibv_device) {
		if name != wanted {
			return
		}
		if err = checkTransport(name, int(found.transport_type)); err == nil {
			opened, err = open(p.library, found)
		}
	}); unlisted != nil {
		return nil, unlisted
	}
	return opened, err
}

// checkTransport refuses devices whose pairs cannot be connected by exchanging their numbers.
func checkTransport(name string, transport int) error {
	var kind string
	switch transport {
	case C.IBV_TRANSPORT_IB: // RoCE too
		return nil
	case C.IBV_TRANSPORT_IWARP:
		kind = "an iWARP device, which connects only through librdmacm"
	case C.IBV_TRANSPORT_USNIC, C.IBV_TRANSPORT_USNIC_UDP:
		kind = "a usNIC device, which has no reliable connections"
	default:
		kind = "an EFA or other device without InfiniBand's reliable connections"
	}
	return fmt.Errorf("%s is %s, so use GOMPI_CHANNEL=tcp on it: %w", name, kind, unix.EOPNOTSUPP)
}
