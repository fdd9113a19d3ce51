package ch3

import (
	"sync"
	"sync/atomic"

	"gompi/impl/futex"
)

// news is how other goroutines reach the device. They cannot take the Owner,
// which the fast lane may be using without the lock.
type news struct {
	mu     sync.Mutex
	events []func()
	shut   bool
	calls  *futex.Event // the progress thread's, if there is one
}

// Post has the next progress run event, which must not wait. Any goroutine may
// call it, even after Shut. Events run in order.
func (d *Device) Post(event func()) {
	d.news.mu.Lock()
	defer d.news.mu.Unlock()
	if d.news.shut {
		return
	}
	d.news.events = append(d.news.events, event)
	atomic.StoreUint32(&d.engine.News, 1)
	d.alarm.Wake()
	if calls := d.news.calls; calls != nil {
		calls.Signal()
	}
}

func (d *Device) hasNews() bool { return atomic.LoadUint32(&d.engine.News) != 0 }

func (d *Device) readNews() {
	d.news.mu.Lock()
	events := d.news.events
	d.news.events = nil
	atomic.StoreUint32(&d.engine.News, 0)
	d.news.mu.Unlock()
	for _, event := range events {
		event()
	}
	d.helper.served = true
	d.wakeWaiters()
}

func (d *Device) newsWakes(calls *futex.Event) {
	d.news.mu.Lock()
	defer d.news.mu.Unlock()
	d.news.calls = calls
}

func (d *Device) stopNews() {
	d.news.mu.Lock()
	defer d.news.mu.Unlock()
	d.news.shut = true
}
