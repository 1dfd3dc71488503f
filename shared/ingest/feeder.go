package ingest

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cupel-dev/cupel/shared/jsonlines"
)

// batchBytes of records fit a core's cache, and keep the workers from waiting on one another.
const batchBytes = 512 << 10

// mostLead is how far arrival times may run ahead of the clock.
const mostLead = 20 * time.Millisecond

// batch is consecutive records of one file. A line that is still unread counts as one.
type batch struct {
	file    string
	data    []byte
	records []placed
	// first numbers its first record in the run. That record arrived at arrival,
	// and each other a microsecond after the one before, so that later lines win.
	first   int
	arrival time.Time
	// crowded is set once records come faster than that. They then arrive together, and are ordered by their sequence.
	crowded bool
}

type placed struct {
	end, line       int
	partial, unread bool
}

// feeder cuts files into batches, for workers that take turns at it.
type feeder struct {
	Run
	mu sync.Mutex
	// sources are those that are left. The first is open if file is set.
	sources []Source
	file    io.Closer
	reader  *jsonlines.Reader
	// err is why a source could not be read to its end.
	err error

	records int
	next    time.Time
}

// fill puts the next records in b, and reports whether there was a source left to read.
func (f *feeder) fill(b *batch) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.sources) == 0 || f.err != nil {
		return false
	}
	b.file, b.data, b.records = f.sources[0].Name, b.data[:0], b.records[:0]
	switch err := f.read(b); {
	case errors.Is(err, io.EOF):
		f.closeFile()
		f.sources = f.sources[1:]
	case err != nil:
		f.err = fmt.Errorf("read %s: %w", b.file, err)
	}
	f.stamp(b)
	return true
}

func (f *feeder) read(b *batch) error {
	if f.file == nil {
		file, err := f.sources[0].Open()
		if err != nil {
			return err
		}
		f.file = file
		if f.reader, err = jsonlines.NewReader(file); err != nil {
			return err
		}
	}
	for len(b.data) < batchBytes {
		record, err := f.reader.NextLine()
		if err != nil {
			return err
		}
		b.data = append(b.data, record.Data...)
		b.records = append(b.records, placed{end: len(b.data), line: record.Line, partial: record.Partial, unread: record.Unread})
	}
	return nil
}

func (f *feeder) closeFile() {
	if f.file != nil {
		_ = f.file.Close() // It was only read.
		f.file = nil
	}
}

func (f *feeder) stamp(b *batch) {
	b.first, b.arrival = f.records, f.next
	now := f.Now()
	if now.After(f.next) {
		b.arrival = now
	}
	f.records += len(b.records)
	f.next = b.arrival.Add(time.Duration(len(b.records)) * time.Microsecond)
	if b.crowded = b.arrival.Sub(now) > mostLead; b.crowded {
		f.next = b.arrival.Add(time.Microsecond)
	}
	if f.Progress != nil {
		f.Progress(f.records)
	}
}
