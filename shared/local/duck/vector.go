package duck

import (
	"reflect"
	"slices"
	"sync"
	"unicode/utf8"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/cupel-dev/cupel/shared/internal/scan"
)

// vector is a column of a chunk of rows, in DuckDB's memory and in the layout
// that its C interface documents. The driver's own accessors copy each value
// and call into C for it, which costs more than most functions do.
type vector struct {
	handle mapping.Vector
	data   unsafe.Pointer
	// valid has a bit for each row that is not NULL. It is nil if none is.
	valid unsafe.Pointer
	// long holds the text that has been set and does not fit its cells, until flush.
	long *longTexts
	// items holds those of the lists that have been set, until flush.
	items *[]string
}

// longTexts is texts one after another, and the row of each.
type longTexts struct {
	data []byte
	rows []int
}

var (
	spareTexts = sync.Pool{New: func() any { return new(longTexts) }}
	spareItems = sync.Pool{New: func() any { return new([]string) }}
)

// flushBytes of waiting text make a call into C cheap, and still fit the processor's cache.
const flushBytes = 256 << 10

func vectorOf(v duckdb.Vector) vector {
	// The driver does not export the handle.
	pointer := reflect.ValueOf(v).FieldByName("v").Elem().FieldByName("vec").FieldByName("Ptr")
	return vectorAt(mapping.Vector{Ptr: pointer.UnsafePointer()})
}

func vectorAt(handle mapping.Vector) vector {
	return vector{handle: handle, data: mapping.VectorGetData(handle), valid: mapping.VectorGetValidity(handle)}
}

func cell[T any](base unsafe.Pointer, index int) *T {
	return (*T)(unsafe.Add(base, uintptr(index)*unsafe.Sizeof(*new(T))))
}

func (v *vector) isNull(row int) bool {
	return v.valid != nil && *cell[uint64](v.valid, row/64)&(1<<(row%64)) == 0
}

// setNull needs a result vector, to which the driver always gives a mask.
func (v *vector) setNull(row int) { *cell[uint64](v.valid, row/64) &^= 1 << (row % 64) }

// takeNulls makes NULL the rows that are so in another vector.
func (v *vector) takeNulls(from *vector, rows int) {
	for word := 0; from.valid != nil && word*64 < rows; word++ {
		*cell[uint64](v.valid, word) &= *cell[uint64](from.valid, word)
	}
}

// textCell is duckdb_string_t. Longer text keeps four bytes here, and then a pointer.
type textCell struct {
	length uint32
	inline [12]byte
}

// intervalCell is duckdb_interval.
type intervalCell struct {
	months, days int32
	micros       int64
}

func (v *vector) bytes(row int) []byte {
	text := cell[textCell](v.data, row)
	if int(text.length) <= len(text.inline) {
		return text.inline[:text.length]
	}
	return unsafe.Slice(*cell[*byte](unsafe.Pointer(text), 1), text.length)
}

func (v *vector) text(row int) string { return scan.View(v.bytes(row)) }

// touch reads a byte from each cache line of the rows' longer text.
func (v *vector) touch(rows int) (sum byte) {
	const line = 64
	for row := range rows {
		if !v.isNull(row) && cell[textCell](v.data, row).length > line {
			for data, i := v.bytes(row), 0; i < len(data); i += line {
				sum += data[i]
			}
		}
	}
	return sum
}

func (v *vector) setText(row int, text string) { v.setBytes(row, scan.Bytes(text)) }

func (v *vector) setBytes(row int, data []byte) {
	text := cell[textCell](v.data, row)
	*text = textCell{length: uint32(len(data))}
	switch {
	case len(data) <= len(text.inline):
		copy(text.inline[:], data)
	case len(data) >= flushBytes:
		mapping.VectorAssignStringElementLen(v.handle, mapping.IdxT(row), data)
	default:
		if v.long == nil {
			v.long = spareTexts.Get().(*longTexts)
		}
		text.inline = [12]byte(data)
		if v.long.data, v.long.rows = append(v.long.data, data...), append(v.long.rows, row); len(v.long.data) >= flushBytes {
			v.flushTexts()
		}
	}
}

// listCell is duckdb_list_entry.
type listCell struct{ offset, length uint64 }

func (v *vector) setList(row int, items []string) {
	if v.items == nil {
		v.items = spareItems.Get().(*[]string)
	}
	*cell[listCell](v.data, row) = listCell{uint64(len(*v.items)), uint64(len(items))}
	*v.items = append(*v.items, items...)
}

// flush must follow the last value that is set.
func (v *vector) flush() {
	if v.long != nil {
		v.flushTexts()
	}
	if v.items != nil {
		v.flushItems()
	}
}

func (v *vector) flushItems() {
	items := *v.items
	mapping.ListVectorReserve(v.handle, mapping.IdxT(len(items)))
	mapping.ListVectorSetSize(v.handle, mapping.IdxT(len(items)))
	handle := mapping.ListVectorGetChild(v.handle)
	mapping.VectorEnsureValidityWritable(handle)
	child := vectorAt(handle)
	child.setTexts(items, 1, "")
	clear(items)
	*v.items = items[:0]
	spareItems.Put(v.items)
	v.items = nil
}

// setTexts sets the rows in turn to every stride-th of values. The value null stands for NULL.
func (v *vector) setTexts(values []string, stride int, null string) {
	for row := 0; row*stride < len(values); row++ {
		if value := values[row*stride]; value == null {
			v.setNull(row)
		} else {
			v.setText(row, value)
		}
	}
	v.flush()
}

// flushTexts gives DuckDB the waiting texts as one value, and then points each
// of their cells at its own part of DuckDB's copy.
func (v *vector) flushTexts() {
	long := v.long
	first := cell[textCell](v.data, long.rows[0])
	own := *first
	bindings.UnsafeVectorAssignStringElementLen(v.handle, mapping.IdxT(long.rows[0]), long.data)
	at := *cell[uintptr](unsafe.Pointer(first), 1)
	*first = own
	valid := fastutf8.Valid(long.data)
	for _, row := range long.rows {
		text := cell[textCell](v.data, row)
		valid = valid && utf8.RuneStart(text.inline[0])
		*cell[uintptr](unsafe.Pointer(text), 1) = at
		at += uintptr(text.length)
	}
	if !valid {
		for _, row := range long.rows {
			// Only DuckDB knows whether the column may hold such bytes.
			if data := v.bytes(row); !utf8.Valid(data) {
				mapping.VectorAssignStringElementLen(v.handle, mapping.IdxT(row), slices.Clone(data))
			}
		}
	}
	v.long, long.data, long.rows = nil, long.data[:0], long.rows[:0]
	spareTexts.Put(long)
}
