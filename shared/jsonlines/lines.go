package jsonlines

import (
	"io"
	"iter"

	"github.com/cupel-dev/cupel/shared/internal/scan"
)

const (
	// longestLine is the longest that NextLine returns unread.
	longestLine = 64 << 10
	// lineBlockBytes are read at a time, so that they stay in the processor's cache.
	lineBlockBytes = 256 << 10
)

// NextLine is Next for a caller that will parse the record anyway. It returns
// unread a line that no record could run on from, though it may hold several.
func (r *Reader) NextLine() (Record, error) {
	r.fill(longestLine, lineBlockBytes)
	if r.broken != nil || r.inArray {
		return r.Next()
	}
	for len(r.rest) > 1 && (r.rest[0] == '\n' || r.rest[0] == '\r') {
		r.skipSeparator()
	}
	end := r.lineEnd()
	if scan.At(r.rest, 0) != '{' || end > longestLine || r.rest[end-1] != '}' || scan.At(r.rest, scan.Space(r.rest, end)) != '{' {
		return r.Next()
	}
	record := Record{Data: scan.Bytes(r.rest[:end]), Line: r.line, Unread: true}
	r.leading = false
	r.advance(end)
	return record, nil
}

// Split yields the records of a line that was returned unread.
func Split(line []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		r := Reader{err: io.EOF, rest: scan.View(line), toFeed: -1, toReturn: -1}
		for record, err := r.Next(); err == nil && yield(record.Data); {
			record, err = r.Next()
		}
	}
}
