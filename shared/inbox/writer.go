// Package inbox writes bronze rows to a stream's inbox, and keeps in quarantine
// what could not become one.
package inbox

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/klauspost/compress/gzip"

	"github.com/cupel-dev/cupel/shared/lake"
)

const (
	// zippedFileBytes of rows compress to a few megabytes: enough for COPY to load at
	// full speed, and little enough to hold in memory and share among slices.
	zippedFileBytes = 64 << 20
	plainFileBytes  = 4 << 20
)

// Put writes rows to a stream's inbox as one file, or does nothing if there are
// none. To put the same rows under the same name again is harmless.
func Put(ctx context.Context, l *lake.Lake, stream, name string, rows []byte) error {
	w := NewWriter(l, lake.Inbox(stream)+name)
	if err := w.Write(ctx, rows); err != nil {
		return err
	}
	return w.Flush(ctx)
}

// Writer writes any number of rows as gzipped files of a good size, in constant
// memory. It is not safe for concurrent use: give each goroutine its own prefix.
type Writer struct {
	lake   *lake.Lake
	prefix string
	files  int
	zip    *gzip.Writer
	// toZip is how many more bytes of rows are gzipped.
	toZip int64

	// content is the current file's, which holds size bytes of rows.
	content bytes.Buffer
	size    int
	zipped  bool
}

// NewWriter returns a Writer of files whose keys start with prefix, such as lake.Inbox(stream) + name.
func NewWriter(l *lake.Lake, prefix string) *Writer {
	return &Writer{lake: l, prefix: prefix, toZip: math.MaxInt64}
}

// ZipOnly makes the files plain after about so many bytes of rows.
func (w *Writer) ZipOnly(first int64) { w.toZip = first }

// Write adds whole lines. They are in the lake once Flush has returned.
func (w *Writer) Write(ctx context.Context, rows []byte) (err error) {
	if len(rows) == 0 {
		return nil
	}
	w.size += len(rows)
	if w.zipped = w.toZip > 0; !w.zipped {
		if w.content.Write(rows); w.size >= plainFileBytes {
			return w.Flush(ctx)
		}
		return nil
	}
	if w.zip == nil {
		if w.zip, err = gzip.NewWriterLevel(&w.content, gzip.BestSpeed); err != nil {
			return err
		}
	}
	if _, err := w.zip.Write(rows); err != nil {
		return err
	}
	if w.toZip -= int64(len(rows)); w.size >= zippedFileBytes || w.toZip <= 0 {
		return w.Flush(ctx)
	}
	return nil
}

// Flush ends the current file, if it holds anything, and stores it.
func (w *Writer) Flush(ctx context.Context) error {
	if w.size == 0 {
		return nil
	}
	key := fmt.Sprintf("%s-%05d.jsonl", w.prefix, w.files+1)
	if w.zipped {
		if err := w.zip.Close(); err != nil {
			return err
		}
		key += ".gz"
	}
	if err := w.lake.Put(ctx, key, w.content.Bytes()); err != nil {
		return err
	}
	if w.content.Reset(); w.zipped {
		w.zip.Reset(&w.content)
	}
	w.files, w.size = w.files+1, 0
	return nil
}
