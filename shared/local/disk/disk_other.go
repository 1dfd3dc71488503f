//go:build !linux

package disk

import "os"

// Reserve does nothing on this system.
func Reserve(*os.File, int64) {}

// StartWriting does nothing on this system.
func StartWriting(*os.File) {}
