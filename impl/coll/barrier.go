package coll

// Barrier returns once every rank, of both groups if there are two, has called it.
func (t *Team) Barrier() error {
	var x exec
	x.begin(t, nil)
	x.barrier()
	return x.end()
}

func (x *exec) barrier() {
	if p := x.byHost(x.settings.Barrier); p != nil {
		x.barrierByHost(p)
		return
	}
	if x.inter() || x.chooseBarrier() == useFlat {
		x.barrierFlat()
		return
	}
	for distance := 1; distance < x.size; distance *= 2 {
		x.exchange(empty(), x.around(distance), empty(), x.around(-distance))
	}
}

func (x *exec) barrierFlat() {
	t := x.tree(flat, 0)
	if x.arrive(t); t.parent == nobody && x.inter() {
		x.exchange(empty(), x.remote(0), empty(), x.remote(0))
	}
	x.bcastTree(empty(), t)
}

// arrive tells the parent once the whole subtree is there.
func (x *exec) arrive(t tree) {
	for child := 1; child < t.reach; child = t.after(child) {
		x.recv(empty(), x.around(child))
	}
	if t.parent != nobody {
		x.send(empty(), t.parent)
	}
}
