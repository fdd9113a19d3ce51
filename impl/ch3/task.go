package ch3

import "gompi/impl/request"

// Task is work of a higher layer that goes on in steps as requests complete,
// such as a nonblocking collective.
type Task interface {
	// Resume takes the next steps and must not wait. It runs inside some
	// thread's progress, possibly the progress thread's: see Borrowed.
	Resume()
}

// tasks is the device's part in them. Only those that can go on cost time.
type tasks struct {
	watchers request.Slots[Task]
	watched  int
	standing int // of those, how many nobody waits for
	ready    []Task
	deferred []Task // until a thread of the program makes progress
	outcomes request.Slots[request.Status]
}

// Notify resumes t once, in a later progress, when the request is done. The
// request stays the caller's to release.
func (d *Device) Notify(id request.ID, t Task) {
	r := d.Request(id)
	if r.State == request.Done {
		d.resumeSoon(t)
		return
	}
	r.Flags |= request.Watched
	r.Watcher = d.tasks.watchers.Add(t)
	d.tasks.watched++
}

func (d *Device) tellWatcher(r *request.Request) {
	d.resumeSoon(d.tasks.watchers.Get(r.Watcher))
	d.tasks.watchers.Remove(r.Watcher)
	d.tasks.watched--
	r.Flags &^= request.Watched
}

func (d *Device) resumeSoon(t Task) {
	d.tasks.ready = append(d.tasks.ready, t)
	d.noteBacklog()
}

// Soon resumes t once, in a later progress.
func (d *Device) Soon(t Task) { d.resumeSoon(t) }

// Borrowed reports whether the progress thread is running. It must not call the
// program's code, so a task that needs to calls Defer instead.
func (d *Device) Borrowed() bool { return d.helper.borrowing }

// Defer resumes t when a thread of the program next makes progress.
func (d *Device) Defer(t Task) {
	d.tasks.deferred = append(d.tasks.deferred, t)
	d.noteBacklog()
}

// resumeTasks takes each task off its list first: it may run the program's code,
// which lets go of the Owner and may get here again.
func (d *Device) resumeTasks() (moved bool) {
	t := &d.tasks
	if !d.Borrowed() {
		t.ready = append(t.ready, t.deferred...)
		clear(t.deferred)
		t.deferred = t.deferred[:0]
	}
	for last := len(t.ready) - 1; last >= 0; last = len(t.ready) - 1 {
		task := t.ready[last]
		t.ready[last], t.ready = nil, t.ready[:last]
		task.Resume()
		moved = true
	}
	return moved
}

// Begin returns a request that is pending until Finish. Its failures belong to
// the given context.
func (d *Device) Begin(context uint64) request.ID {
	id, r := d.NewRequest(request.Task, request.Key{Context: context})
	r.State = request.Moving
	return id
}

// collectiveTag marks a collective's request, whose key has no other use for a tag.
const collectiveTag = 1

// BeginCollective is Begin for a request that IsCollective.
func (d *Device) BeginCollective(context uint64) request.ID {
	id := d.Begin(context)
	d.Request(id).Key.Tag = collectiveTag
	return id
}

// IsCollective reports whether a request is a nonblocking collective's.
func (d *Device) IsCollective(id request.ID) bool {
	r := d.Request(id)
	return r.Kind == request.Task && r.Key.Tag == collectiveTag
}

// Finish completes a request from Begin.
func (d *Device) Finish(id request.ID, status request.Status) {
	r := d.Request(id)
	r.Outcome = d.tasks.outcomes.Add(status)
	d.complete(id, r)
}
