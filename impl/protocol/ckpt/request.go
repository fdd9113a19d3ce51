package ckpt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A request is a file, so it reaches rank 0 from any host and under any launcher.
const (
	requestName = "checkpoint-request"
	requestText = "gompi checkpoint request\n"
)

func (s Store) requestPath() string { return filepath.Join(string(s), requestName) }

// Ask has the job that uses the folder take a checkpoint at its next safe point, if it is this user's.
func (s Store) Ask() error {
	err := create(s.requestPath(), func(file *os.File) error {
		_, err := file.WriteString(requestText)
		return err
	})
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !s.asked() && exists(s.requestPath()) {
		return fmt.Errorf("%s is in the way, and is no request of yours: move it elsewhere", s.requestPath())
	}
	return nil
}

func (s Store) asked() bool {
	var info unix.Stat_t
	return unix.Lstat(s.requestPath(), &info) == nil && int(info.Uid) == os.Geteuid() &&
		int(info.Size) == len(requestText) && startsAs(s.requestPath(), requestText)
}

func (s Store) clearRequest() {
	if s.asked() {
		_ = os.Remove(s.requestPath()) // such a folder takes no checkpoint either, which is reported
	}
}
