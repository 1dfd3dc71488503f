package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriting has the system start on a file's unwritten pages, and does not wait.
func startWriting(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // The commit meets any fault again.
}
