package gate

import (
	"errors"
	"os"
	"os/signal"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSendToAPeerThatHasHungUp(t *testing.T) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	if err != nil || unix.Close(ends[1]) != nil {
		t.Fatal(err)
	}
	conn, signals := os.NewFile(uintptr(ends[0]), "socket"), make(chan os.Signal, 2)
	defer func() { _ = conn.Close() }()
	signal.Notify(signals, unix.SIGPIPE, unix.SIGWINCH)
	defer signal.Stop(signals)
	if err := Send(conn, []byte("late")); !errors.Is(err, unix.EPIPE) {
		t.Errorf("got %v", err)
	}
	if _ = unix.Kill(os.Getpid(), unix.SIGWINCH); <-signals == unix.SIGPIPE {
		t.Error("the program got SIGPIPE")
	}
}
