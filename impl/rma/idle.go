package rma

// CheckIdle says which epoch is still open on this rank, or returns nil.
func (w *Window) CheckIdle() error {
	if w.hot.Issued {
		return errUnfenced()
	}
	return w.requireNoEpoch()
}
