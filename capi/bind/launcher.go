package bind

import (
	"syscall"

	"gompi/impl/pmi"
)

// sharedLauncher keeps C told of the connection to the launcher, which it needs
// for an MPI_Abort that cannot enter Go.
type sharedLauncher struct{ pmi.Client }

func connect() (pmi.Client, error) {
	client, err := pmi.Connect(proc.Getenv)
	if err != nil || host.Joined == nil {
		return client, err
	}
	host.Joined(client.Job().Rank, client.Descriptor())
	return sharedLauncher{client}, nil
}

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
