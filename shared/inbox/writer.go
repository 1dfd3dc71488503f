// Package inbox writes bronze rows to a stream's inbox, and keeps in quarantine
// what could not become one.
package inbox

import (
	"bytes"
	"context"
	"fmt"

	"github.com/klauspost/compress/gzip"

	"github.com/cupel-dev/cupel/shared/lake"
)

const (
	// zippedFileBytes of rows compress to a few megabytes: enough for COPY to load at
	// full speed, and little enough to hold in memory and share among slices.
	zippedFileBytes = 64 << 20
	plainFileBytes  = 8 << 20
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
	// local is set if rows wait in plain, to be gzipped only if they come to less than a file.
	local bool
	plain []byte

	zip    *gzip.Writer
	zipped bytes.Buffer
	size   int
}

// NewWriter returns a Writer of files whose keys start with prefix, such as lake.Inbox(stream) + name.
func NewWriter(l *lake.Lake, prefix string) *Writer { return &Writer{lake: l, prefix: prefix} }

// NewLocalWriter is NewWriter for a lake on this machine, where gzip costs more
// time than it saves. It uses gzip only for a few rows, whose file is then like Firehose's.
func NewLocalWriter(l *lake.Lake, prefix string) *Writer {
	return &Writer{lake: l, prefix: prefix, local: true}
}

// AvailableBuffer returns an empty buffer for the rows of the next Write, which then need not copy them.
func (w *Writer) AvailableBuffer() []byte {
	// Pages cost nothing until they are touched, where growing by steps would copy them.
	if w.plain == nil {
		w.plain = make([]byte, 0, plainFileBytes+plainFileBytes/4)
	}
	return w.plain[len(w.plain):]
}

// Write adds whole lines. They are in the lake once Flush has returned.
func (w *Writer) Write(ctx context.Context, rows []byte) error {
	if w.local {
		if w.plain = append(w.plain, rows...); len(w.plain) >= plainFileBytes {
			return w.putPlain(ctx)
		}
		return nil
	}
	if err := w.compress(rows); err != nil || w.size < zippedFileBytes {
		return err
	}
	return w.Flush(ctx)
}

func (w *Writer) compress(rows []byte) (err error) {
	if len(rows) == 0 {
		return nil
	}
	if w.zip == nil {
		if w.zip, err = gzip.NewWriterLevel(&w.zipped, gzip.BestSpeed); err != nil {
			return err
		}
	}
	w.size += len(rows)
	_, err = w.zip.Write(rows)
	return err
}

// Flush ends the current file, if it holds anything, and stores it.
func (w *Writer) Flush(ctx context.Context) error {
	if w.files > 0 && len(w.plain) > 0 {
		return w.putPlain(ctx)
	}
	if err := w.compress(w.plain); err != nil || w.size == 0 {
		return err
	}
	if err := w.zip.Close(); err != nil {
		return err
	}
	if err := w.put(ctx, ".jsonl.gz", w.zipped.Bytes()); err != nil {
		return err
	}
	w.zipped.Reset()
	w.zip.Reset(&w.zipped)
	return nil
}

func (w *Writer) putPlain(ctx context.Context) error { return w.put(ctx, ".jsonl", w.plain) }

func (w *Writer) put(ctx context.Context, suffix string, content []byte) error {
	if err := w.lake.Put(ctx, fmt.Sprintf("%s-%05d%s", w.prefix, w.files+1, suffix), content); err != nil {
		return err
	}
	w.files, w.size, w.plain = w.files+1, 0, w.plain[:0]
	return nil
}
