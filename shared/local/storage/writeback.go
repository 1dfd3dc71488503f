package storage

import (
	"time"

	"github.com/cupel-dev/cupel/shared/local/disk"
)

const writeBackEvery = 40 * time.Millisecond

// writeBack sends what large statements write on to the disk as they go, which
// their commit would otherwise wait for with every core idle.
func (db *DB) writeBack() (stop func()) {
	if db.file == nil {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(writeBackEvery):
				disk.StartWriting(db.file)
			}
		}
	}()
	return func() { done <- struct{}{} }
}
