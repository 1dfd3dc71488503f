// Package jsonlines cuts a file of JSON objects into records, in constant memory.
//
// The objects may stand one to a line, run together, be spread over several
// lines, or be the elements of an array. Text that is none of these is a record
// too, for the caller to refuse, and takes no good record with it.
package jsonlines

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/cupel-dev/cupel/shared/internal/scan"
	"github.com/cupel-dev/cupel/shared/textfile"
)

// MaxRecordBytes is the longest record that is kept whole. A longer one comes in pieces.
const MaxRecordBytes = 16 << 20

const (
	space         = " \t\r\n"
	byteOrderMark = "\ufeff"
)

// Record is a piece of a file.
type Record struct {
	// Data lasts until the next call of Next.
	Data []byte
	// Line is where it starts, from 1.
	Line int
	// Partial marks a piece of a record that is longer than MaxRecordBytes.
	Partial bool
	// Unread marks a line from NextLine that Split may find several records in.
	Unread bool
}

// Reader reads records.
type Reader struct {
	source io.Reader
	// err is why source gives no more.
	err    error
	buffer []byte
	// rest is the unread text in buffer.
	rest string

	line int
	// indent counts the blanks that began the current line, while leading is set.
	indent  int
	leading bool
	// toFeed is the distance in rest to the next line feed, and toReturn to the next
	// carriage return, or less than 0 if unknown. A file may be without either.
	toFeed, toReturn int

	inArray bool
	// broken measures the rest of a bad record that did not fit the buffer.
	broken func() int
}

// NewReader returns a Reader of r, which may be gzipped.
func NewReader(r io.Reader) (*Reader, error) {
	unzipped, err := Unzip(r)
	if err != nil {
		return nil, err
	}
	return &Reader{source: textfile.NewReader(unzipped), line: 1, leading: true}, nil
}

// Next returns the next record, or io.EOF.
func (r *Reader) Next() (Record, error) {
	r.fill(MaxRecordBytes, 2*MaxRecordBytes)
	for r.broken == nil && r.skipSeparator() {
		r.fill(MaxRecordBytes, 2*MaxRecordBytes)
	}
	if r.rest == "" {
		return Record{}, r.err
	}
	size, partial := 0, r.broken != nil
	if !partial {
		size, r.broken = r.measure()
	}
	if r.broken != nil {
		if size = r.broken(); size < len(r.rest) || r.err != nil {
			r.broken = nil
		}
	}
	record := Record{Data: scan.Bytes(r.rest[:size]), Line: r.line, Partial: partial || r.broken != nil}
	if size > r.lineEnd() {
		r.line += max(strings.Count(r.rest[:size], "\n"), strings.Count(r.rest[:size], "\r"))
	}
	r.leading = false
	r.advance(size)
	return record, nil
}

// fill makes rest hold at least so many bytes, if source has them, by reading until it holds the most.
func (r *Reader) fill(least, most int) {
	for r.err == nil && len(r.rest) < least {
		if size := min(max(8*len(r.buffer), 64<<10), most); size > len(r.buffer) {
			r.buffer = make([]byte, size)
		}
		filled := copy(r.buffer, r.rest)
		for end := min(len(r.buffer), most); r.err == nil && filled < end; {
			var n int
			n, r.err = r.source.Read(r.buffer[filled:end])
			filled += n
		}
		r.rest, r.toFeed, r.toReturn = scan.View(r.buffer[:filled]), -1, -1
	}
}

func (r *Reader) advance(n int) { r.rest, r.toFeed, r.toReturn = r.rest[n:], r.toFeed-n, r.toReturn-n }

// skipSeparator passes over one thing that may stand between records.
func (r *Reader) skipSeparator() bool {
	switch c := scan.At(r.rest, 0); {
	case c == '\n' || c == '\r' && scan.At(r.rest, 1) != '\n':
		r.line, r.indent, r.leading = r.line+1, 0, true
	case c == ' ' || c == '\t':
		if r.leading {
			r.indent++
		}
	case c == '\r', c == ',', c == '\x1a', c == '\x1e': // DOS ends a file with 1A, and RFC 7464 starts a record with 1E.
	case c == '[' && (opensRecords(r.rest) || r.lineEnd() == 1):
		r.inArray = true
	case c == ']' && r.inArray:
		r.inArray = false
	case strings.HasPrefix(r.rest, byteOrderMark): // Files that were joined keep theirs.
		r.advance(len(byteOrderMark) - 1)
	default:
		return false
	}
	r.advance(1)
	return true
}

func opensRecords(s string) bool {
	next := scan.At(s, scan.Space(s, 1))
	return next == '{' || next == ']'
}

// lineEnd returns the length of what is left of the line.
func (r *Reader) lineEnd() int {
	if r.toFeed < 0 {
		r.toFeed = indexOrEnd(r.rest, '\n')
	}
	if r.toReturn < 0 {
		r.toReturn = indexOrEnd(r.rest, '\r')
	}
	return min(r.toFeed, r.toReturn)
}

func indexOrEnd(s string, c byte) int {
	if i := strings.IndexByte(s, c); i >= 0 {
		return i
	}
	return len(s)
}

// measure returns the size of the next record or, if it is bad, a way to find its end.
func (r *Reader) measure() (size int, broken func() int) {
	line := r.rest[:r.lineEnd()]
	if line[0] != '{' && !r.inArray {
		return 0, r.lineEnd
	}
	if end := scan.Value(line, 0); end != scan.Bad {
		after := strings.TrimLeft(line[end:], " \t")
		next := scan.At(strings.TrimLeft(after, " \t,"), 0)
		if next == 0 || next == '{' || next == '\x1a' || r.inArray && (next == ']' || after[0] == ',') {
			return end, nil
		}
		return 0, r.lineEnd
	}
	// Only valid JSON may span lines, or a line that was cut short would swallow those after it.
	decoder := json.NewDecoder(strings.NewReader(r.rest))
	if decoder.Decode(&json.RawMessage{}) == nil {
		return int(decoder.InputOffset()), nil
	}
	if line = strings.TrimRight(line, space); strings.IndexByte("{[,", line[len(line)-1]) < 0 {
		return 0, r.lineEnd
	}
	indent := r.indent
	return 0, func() int { return blockEnd(r.rest, indent) }
}

// blockEnd finds by its indentation the end of a bad record that spans lines,
// so that no object inside it is taken for a record.
func blockEnd(s string, indent int) int {
	for end := 0; ; {
		length := strings.IndexAny(s[end:], "\r\n")
		if length < 0 {
			return len(s)
		}
		end += length
		text := scan.Space(s, end)
		depth := text - strings.LastIndexAny(s[:text], "\r\n") - 1
		switch c := scan.At(s, text); {
		case text == len(s):
			return len(s)
		case depth > indent || c == '"':
			end = text
		case c == '}':
			return text + 1
		default:
			return end
		}
	}
}
