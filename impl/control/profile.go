package control

// The topics of `mpiexec --profile` and `--trace`.
const (
	// Ledger, from a rank, leaves the memory in which it keeps its figures with its host. Code is
	// the memory's version. The answer's Data is empty, or says why the host cannot read it.
	Ledger Topic = "ledger"
	// LedgerFilling asks the rank's host to make room.
	LedgerFilling Topic = "ledger filling"

	// The rest pass between a host and mpiexec, with the rank's count of restarts in Code.

	// Events carries part of a ledger. The host sends no more until it has had EventsTaken.
	Events Topic = "events"
	// EventsTaken carries a reading of mpiexec's clock, which ClockRead returns with one of the host's.
	EventsTaken Topic = "events taken"
	ClockRead   Topic = "clock read"
)
