package control

// The topics of `mpiexec --recover`. An epoch lasts from one restart of any rank to the next.
const (
	// Journal, from a rank, leaves its descriptor with the launcher if it brings one. The answer
	// brings what an earlier life of the rank has left, and Code counts those lives.
	Journal Topic = "journal"
	// Restarted comes from the host that has started Rank again.
	Restarted Topic = "restarted"
	// Epoch tells all ranks that the epoch with number Code has begun.
	Epoch Topic = "epoch"
	// Published says that a rank, or in the answer that every rank, has put its cards for the epoch Code.
	Published Topic = "published"
	// Finished says that a rank, or in the answer that every rank, needs no more messages.
	Finished Topic = "finished"
	// Ahead says that a restarted rank has come further than before.
	Ahead Topic = "ahead"

	// These tell where the rank's output stands around the checkpoint Code. Each is answered.
	OutputAtCheckpoint Topic = "output at checkpoint"
	OutputAfterJump    Topic = "output after jump"
	OutputResumes      Topic = "output resumes"
	// OutputAside has Data printed on the rank's stderr, without counting among the lines that a replay repeats.
	OutputAside Topic = "output aside"
)
