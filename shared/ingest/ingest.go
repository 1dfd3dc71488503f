// Package ingest puts files of records through the transform into a stream's inbox.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/cupel-dev/cupel/shared/bronze"
	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/jsonlines"
	"github.com/cupel-dev/cupel/shared/lake"
)

const (
	batchBytes = 256 << 10
	maxWorkers = 8
	// maxExamples is how many failures a Summary lists.
	maxExamples = 10
)

// Source is a file of records.
type Source struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// Failure is a record that went to quarantine.
type Failure struct {
	File   string
	Line   int
	Reason string

	order int
}

// Summary is what a run did.
type Summary struct {
	// Records counts all that were read, and Quarantined those that failed.
	Records, Quarantined int
	// Rows is what the others gave.
	Rows int
	// Examples are the first failures, and Reasons counts them all.
	Examples []Failure
	Reasons  map[string]int
	// Unkeyed is an attribute of a DynamoDB table's key that the stream's key leaves out, if one was seen.
	Unkeyed string
}

// Run is one ingest into one stream.
type Run struct {
	Lake    *lake.Lake
	Stream  *config.Stream
	HashKey []byte
	Now     func() time.Time
	// Local says that the lake is on this machine, where gzip costs more time than it saves.
	Local bool
	// Progress, if set, is told now and then how many records have been read.
	Progress func(records int)
}

// batch is consecutive records of one file. A line that is still unread counts as one.
type batch struct {
	file    string
	data    []byte
	records []placed
	// first numbers its first record in the run. That record arrived at arrival,
	// and each other a microsecond after the one before, so that later lines win.
	first   int
	arrival time.Time
}

type placed struct {
	end, line       int
	partial, unread bool
}

// Ingest reads the sources in order. If one cannot be read to its end, what came
// before is kept, and counted in the Summary that is returned with the error.
func (r Run) Ingest(ctx context.Context, sources []Source) (Summary, error) {
	name := r.Now().UTC().Format("20060102T150405Z") + "-ingest-" + uuid.NewString()
	workers := make([]*worker, min(runtime.GOMAXPROCS(0), maxWorkers))
	for i := range workers {
		transformer, err := bronze.New(r.Stream, r.HashKey)
		if err != nil {
			return Summary{}, err
		}
		workers[i] = newWorker(r, transformer, fmt.Sprintf("%s-%d", name, i))
	}
	group, ctx := errgroup.WithContext(ctx)
	f := feeder{Run: r, full: make(chan *batch, len(workers)), empty: make(chan *batch, 2*len(workers)+1)}
	for range cap(f.empty) {
		f.empty <- &batch{}
	}
	for _, w := range workers {
		group.Go(func() error { return w.work(ctx, f.full, f.empty) })
	}
	readErr := f.feed(ctx, sources)
	if err := group.Wait(); err != nil {
		return Summary{}, err
	}
	// Arrival times may have run ahead of the clock, and the next ingest's must be later.
	if slices.ContainsFunc(workers, func(w *worker) bool { return w.transformer.UsedArrival() || w.Quarantined > 0 }) {
		time.Sleep(min(f.next.Sub(r.Now()), time.Minute))
	}
	return summarise(workers), readErr
}

func summarise(workers []*worker) Summary {
	total := Summary{Reasons: map[string]int{}}
	for _, w := range workers {
		total.Records += w.Records
		total.Rows += w.Rows
		total.Unkeyed = cmp.Or(total.Unkeyed, w.Unkeyed)
		total.Quarantined += w.Quarantined
		total.Examples = append(total.Examples, w.Examples...)
		for reason, count := range w.Reasons {
			total.Reasons[reason] += count
		}
	}
	slices.SortStableFunc(total.Examples, func(a, b Failure) int { return cmp.Compare(a.order, b.order) })
	total.Examples = total.Examples[:min(len(total.Examples), maxExamples)]
	return total
}

// feeder cuts files into batches. The batches go round, which bounds memory.
type feeder struct {
	Run
	full, empty chan *batch
	records     int
	next        time.Time
}

func (f *feeder) feed(ctx context.Context, sources []Source) error {
	defer close(f.full)
	for _, source := range sources {
		if err := f.feedOne(ctx, source); err != nil {
			return fmt.Errorf("read %s: %w", source.Name, err)
		}
	}
	return nil
}

func (f *feeder) feedOne(ctx context.Context, source Source) error {
	file, err := source.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := jsonlines.NewReader(file)
	for err == nil {
		var b *batch
		select {
		case b = <-f.empty:
		case <-ctx.Done():
			return ctx.Err()
		}
		err = b.fill(reader)
		f.stamp(b, source.Name)
		select {
		case f.full <- b:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (f *feeder) stamp(b *batch, file string) {
	b.file, b.first, b.arrival = file, f.records, f.next
	if now := f.Now(); now.After(f.next) {
		b.arrival = now
	}
	f.records += len(b.records)
	f.next = b.arrival.Add(time.Duration(len(b.records)) * time.Microsecond)
	if f.Progress != nil {
		f.Progress(f.records)
	}
}

func (b *batch) fill(reader *jsonlines.Reader) error {
	b.data, b.records = b.data[:0], b.records[:0]
	for len(b.data) < batchBytes {
		record, err := reader.NextLine()
		if err != nil {
			return err
		}
		b.data = append(b.data, record.Data...)
		b.records = append(b.records, placed{end: len(b.data), line: record.Line, partial: record.Partial, unread: record.Unread})
	}
	return nil
}
