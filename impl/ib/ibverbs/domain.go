//go:build cgo && ibverbs

package ibverbs

// #include "library.h"
import "C"

import (
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

type domain struct {
	object
	device *device
	handle *C.struct_ibv_pd
}

func (d *device) NewDomain() (verbs.Domain, error) {
	var handle *C.struct_ibv_pd
	made := &domain{device: d}
	if err := d.create(&made.object, "ibv_alloc_pd", func() C.int { return C.ibverbs_new_domain(d.cross(), d.context, &handle) }); err != nil {
		return nil, err
	}
	made.handle = handle
	return made, nil
}

func (d *domain) Close() error {
	return d.close("ibv_dealloc_pd", func() C.int { return C.ibverbs_close_domain(d.device.cross(), d.handle) })
}

type region struct {
	object
	device        *device
	handle        *C.struct_ibv_mr
	local, remote uint32
}

func (d *domain) Register(at mem.Addr, n int, access verbs.Access) (verbs.Region, error) {
	var handle *C.struct_ibv_mr
	r := &region{device: d.device}
	if err := d.create(&r.object, "ibv_reg_mr", func() C.int {
		if n < 0 { // -1 would ask for the whole address space
			return C.EINVAL
		}
		return C.ibverbs_register(d.device.cross(), d.handle, C.uintptr_t(at), C.size_t(n), C.int(access), &handle)
	}); err != nil {
		return nil, err
	}
	r.handle, r.local, r.remote = handle, uint32(handle.lkey), uint32(handle.rkey)
	return r, nil
}

func (r *region) Keys() (local, remote uint32) { return r.local, r.remote }

func (r *region) Close() error {
	return r.close("ibv_dereg_mr", func() C.int { return C.ibverbs_close_region(r.device.cross(), r.handle) })
}

type window struct {
	object
	device   *device
	handle   *C.struct_ibv_mw
	firstKey uint32
}

func (d *domain) NewWindow() (verbs.Window, error) {
	var handle *C.struct_ibv_mw
	w := &window{device: d.device}
	if err := d.create(&w.object, "ibv_alloc_mw", func() C.int {
		d.device.cross()
		return C.ibverbs_new_window(d.handle, &handle)
	}); err != nil {
		return nil, err
	}
	w.handle, w.firstKey = handle, uint32(handle.rkey)
	return w, nil
}

func (w *window) Key() uint32 { return w.firstKey }

func (w *window) Close() error {
	return w.close("ibv_dealloc_mw", func() C.int {
		w.device.cross()
		return C.ibverbs_close_window(w.handle)
	})
}

type addressHandle struct {
	object
	device *device
	handle *C.struct_ibv_ah
}

func (d *domain) NewAddressHandle(path verbs.Path) (verbs.AddressHandle, error) {
	route, err := d.device.route(path)
	if err != nil {
		return nil, err
	}
	var handle *C.struct_ibv_ah
	a := &addressHandle{device: d.device}
	if err := d.create(&a.object, "ibv_create_ah", func() C.int {
		return C.ibverbs_new_address(d.device.cross(), d.handle, &route, &handle)
	}); err != nil {
		return nil, err
	}
	a.handle = handle
	return a, nil
}

func (a *addressHandle) Close() error {
	return a.close("ibv_destroy_ah", func() C.int { return C.ibverbs_close_address(a.device.cross(), a.handle) })
}
