package bulk

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/cupel-dev/cupel/shared/internal/scan"
)

const (
	maxRowBytes     = 4 << 20
	firstBlockBytes = 8 << 10
	blockBytes      = 512 << 10
)

// record is the text of one row, and the line on which it starts.
type record struct {
	text    string
	line    int64
	tooLong bool
}

// recut returns the records that r is made of, if format.cut took several for one.
func (r record) recut(f format) []record {
	return (&cutter{format: f, line: r.line}).appendRecords(nil, r.text, true)
}

var errStopped = errors.New("the load has stopped")

// readAll sends the records of every file, in order, and last of all any error.
func (l *Load) readAll(send func(*batch) bool) {
	for _, file := range l.files {
		err := l.readFile(file.URL, send)
		if isMissing(err) {
			if !file.Mandatory {
				continue
			}
			err = fmt.Errorf("Mandatory url is not present in manifest file.\n  code: 8001\n  context: url=%s", file.URL) //nolint:staticcheck // Redshift's wording.
		}
		if err != nil {
			send(&batch{err: err})
			return
		}
	}
}

func (l *Load) readFile(url string, send func(*batch) bool) error {
	object, err := l.lake.open(url)
	if err != nil {
		return err
	}
	defer object.Close()
	if object.Info.Size == 0 {
		return nil
	}
	content, err := l.decompressed(object)
	if err != nil {
		return unreadable(url, err)
	}
	defer content.Close()

	cutter := cutter{format: l.format, line: 1, header: l.header}
	// The blocks grow, so that a small file costs little.
	for size, atEnd := max(firstBlockBytes, min(int(object.Info.Size), blockBytes)), false; !atEnd; size = min(4*size, blockBytes) {
		b := l.newBatch(url, max(size, 2*len(cutter.rest)))
		kept := copy(b.block[:cap(b.block)], cutter.rest)
		n, err := fill(content, b.block[kept:cap(b.block)])
		if atEnd = errors.Is(err, io.EOF); err != nil && !atEnd {
			return unreadable(url, err)
		}
		b.records = cutter.appendRecords(b.records, scan.View(b.block[:kept+n]), atEnd)
		// The rest must outlast its block.
		if cutter.rest = strings.Clone(cutter.rest); !send(b) {
			return errStopped
		}
	}
	return nil
}

// fill differs from io.ReadFull in telling a file's end from a compressed stream that was cut short.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var read int
		read, err = r.Read(buffer[n:])
		n += read
	}
	return n, err
}

// unreadable fails the whole load, and like Redshift records no row for it.
func unreadable(url string, err error) error {
	return fmt.Errorf("S3CurlException: Failed writing body. Cause: Failed to inflate invalid or incomplete deflate data: %w\n  code: 9001\n  context: S3 key being read : %s", err, url)
}

func (l *Load) decompressed(r io.Reader) (io.ReadCloser, error) {
	switch {
	case l.options.Has("gzip"):
		return gzip.NewReader(r)
	case l.options.Has("zstd"):
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case l.options.Has("bzip2"):
		return io.NopCloser(bzip2.NewReader(r)), nil
	}
	return io.NopCloser(r), nil
}

// cutter cuts a file into records, a block at a time.
type cutter struct {
	format       format
	rest         string
	line, header int64
	skipping     bool // the remainder of a line that is too long
}

// appendRecords takes data that starts with c.rest, and leaves there what it could not cut yet.
func (c *cutter) appendRecords(records []record, data string, atEnd bool) []record {
	for data != "" {
		if c.skipping || c.line <= c.header {
			var ended bool
			if _, data, ended = strings.Cut(data, "\n"); ended {
				c.skipping, c.line = false, c.line+1
			}
			continue
		}
		start, end, next := c.format.cut(data, atEnd)
		if next == 0 && len(data)-start <= maxRowBytes+len("\r\n") {
			break
		}
		c.line += int64(strings.Count(data[:start], "\n"))
		switch {
		case next == 0:
			records, c.skipping, next = append(records, record{line: c.line, tooLong: true}), true, start
		case end >= 0:
			records = append(records, record{text: data[start:end], line: c.line, tooLong: end-start > maxRowBytes})
		}
		c.line += int64(strings.Count(data[start:next], "\n"))
		data = data[next:]
	}
	c.rest = data
	return records
}

// cutLine is format.cut for a record that ends with its line.
func cutLine(data string, start int, atEnd bool) (_, end, next int) {
	if n := strings.IndexByte(data[start:], '\n'); n >= 0 {
		next = start + n + 1
	} else if atEnd {
		next = len(data)
	} else {
		return start, 0, 0
	}
	return start, start + len(strings.TrimSuffix(strings.TrimSuffix(data[start:next], "\n"), "\r")), next
}
