package bind

import (
	"strconv"
	"sync/atomic"
	"syscall"

	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/pmi/pmix"
)

// sharedLauncher keeps C told of the connection to the launcher, which it needs
// for an MPI_Abort that cannot enter Go.
type sharedLauncher struct{ pmi.Client }

var (
	triedToJoin atomic.Bool
	joinedAs    atomic.Pointer[string] // the rank, once the launcher has said it
)

func joinOptions() pmi.Options {
	settings, _, _ := param.Load(tools.Environ()) // opening the device reports a bad one
	return pmi.Options{
		Getenv: proc.Getenv,
		Alone:  settings.Singleton,
		PMIx: func() (pmi.Unplaced, error) {
			return pmix.Connect(settings.PMIxLibrary, settings.NetTimeout, proc.Getenv)
		},
	}
}

// rankPrefix names this process in a message, even before MPI_Init.
func rankPrefix() string {
	if rank := joinedAs.Load(); rank != nil {
		return "rank " + *rank + ": "
	}
	if rank := pmi.Announced(proc.Getenv).Rank; rank >= 0 {
		return "rank " + strconv.Itoa(rank) + ": "
	}
	return ""
}

func connect() (pmi.Client, error) {
	triedToJoin.Store(true)
	client, err := pmi.Join(joinOptions())
	if err != nil {
		return nil, err
	}
	joinedAs.Store(new(strconv.Itoa(client.Job().Rank)))
	if host.Joined == nil {
		return client, nil
	}
	host.Joined(client.Job().Rank, client.Descriptor())
	return sharedLauncher{client}, nil
}

// Unwrap lets package pmi see what the launcher offers.
func (l sharedLauncher) Unwrap() pmi.Client { return l.Client }

func (l sharedLauncher) Close() error {
	host.Leaving()
	return l.Client.Close()
}

func (l sharedLauncher) Rejoin() error {
	err := l.Client.Rejoin()
	host.Joined(l.Job().Rank, l.Descriptor())
	return err
}

// stderr stands in for os.Stderr, which ends the process on a broken pipe even
// if the program ignores SIGPIPE.
type stderr struct{}

func (stderr) Write(text []byte) (written int, err error) {
	for written < len(text) {
		n, err := syscall.Write(syscall.Stderr, text[written:])
		switch err {
		case nil:
			written += n
		case syscall.EINTR:
		default:
			return written, err
		}
	}
	return written, nil
}
