package bulk

import (
	"context"
	"sync"

	"github.com/cupel-dev/cupel/shared/local/storage"
	"github.com/cupel-dev/cupel/shared/redshift"
)

// batchesAhead for each core keep them all busy.
const batchesAhead = 2

// batch is some records of one file, on their way to being rows.
type batch struct {
	file string
	// block holds the text of the records, and of most values.
	block   []byte
	records []record

	ready    chan struct{}
	values   []string
	refusals []Refusal
	err      error
}

// pass is a load under way. Helpers convert batches a little ahead of DuckDB on
// the other cores, and DuckDB's own thread joins in rather than wait for them.
type pass struct {
	*Load
	stop    context.CancelFunc
	helpers sync.WaitGroup

	// Batches go round, from spare to queue, which has them in the files' order, and then to taken.
	spare, queue chan *batch
	taken        *batch
	// reading is held to read a batch and queue it.
	reading sync.Mutex
	files   fileReader
	ended   bool

	refusals []Refusal
	failure  error
}

// Feed returns the rows.
func (l *Load) Feed(ctx context.Context) storage.Feed {
	timestamps := make([]bool, len(l.columns))
	for i, column := range l.columns {
		timestamps[i] = column.Type.Kind == redshift.Timestamp || column.Type.Kind == redshift.TimestampTZ
	}
	return storage.Feed{Width: len(l.columns), Timestamps: timestamps, Scan: func() func() ([]string, error) {
		ctx, stop := context.WithCancel(ctx)
		size := batchesAhead*storage.Cores + 1
		p := &pass{Load: l, stop: stop, spare: make(chan *batch, size), queue: make(chan *batch, size), files: fileReader{Load: l, left: l.files}}
		for range size {
			p.spare <- &batch{}
		}
		for range storage.Cores - 1 {
			p.helpers.Go(func() { p.help(ctx) })
		}
		l.pass = p
		return func() ([]string, error) { return p.next(ctx) }
	}}
}

// Finish stops the load. It returns the rows that were refused, and what failed the load, if anything did.
func (l *Load) Finish() ([]Refusal, error) {
	p := l.pass
	if p == nil {
		return nil, nil
	}
	p.stop()
	p.helpers.Wait()
	p.files.close()
	return p.refusals, p.failure
}

func (p *pass) help(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case b := <-p.spare:
			if !p.prepare(b) {
				return
			}
		}
	}
}

// prepare makes b the next batch, unless there are no more.
func (p *pass) prepare(b *batch) bool {
	*b = batch{block: b.block, records: b.records[:0], values: b.values[:0], ready: make(chan struct{})}
	if !p.enqueue(b) {
		return false
	}
	p.fill(b)
	close(b.ready)
	return true
}

func (p *pass) enqueue(b *batch) bool {
	p.reading.Lock()
	defer p.reading.Unlock()
	if p.ended {
		return false
	}
	more := p.files.read(b)
	p.queue <- b
	if p.ended = !more; p.ended {
		close(p.queue)
	}
	return true
}

// await receives from a channel, and until it can, prepares batches.
func await[T any](p *pass, from <-chan T) T {
	for {
		select {
		case value := <-from:
			return value
		default:
		}
		select {
		case value := <-from:
			return value
		case b := <-p.spare:
			p.prepare(b)
		}
	}
}

func (p *pass) next(ctx context.Context) ([]string, error) {
	for ctx.Err() == nil {
		if p.taken != nil {
			p.spare <- p.taken
		}
		b := await(p, p.queue)
		if p.taken = b; b == nil {
			break
		}
		await(p, b.ready)
		if p.failure = p.judge(b); p.failure != nil {
			return nil, p.failure
		}
		if len(b.values) > 0 && !p.options.Has("noload") {
			return b.values, nil
		}
	}
	return nil, ctx.Err()
}

// judge notes a batch's refusals, and returns what fails the load, if anything does.
func (p *pass) judge(b *batch) error {
	for _, refusal := range b.refusals {
		if len(p.refusals) < mostErrors {
			p.refusals = append(p.refusals, refusal)
		}
		if len(p.refusals) >= p.maxErrors && !p.options.Has("ignoreallerrors") {
			return ErrRefused
		}
	}
	return b.err
}
