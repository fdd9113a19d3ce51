package posix

import (
	"os"

	"golang.org/x/sys/unix"
)

// UnnamedFile returns a new file in a folder, which goes away with its last descriptor.
func UnnamedFile(dir string) (*os.File, error) {
	if file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	// Not every file system can. A process that is killed in between then leaves an empty file.
	file, err := os.CreateTemp(dir, "gompi-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
