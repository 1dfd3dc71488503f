package duck

import (
	"encoding/binary"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/cupel-dev/cupel/shared/internal/scan"
)

// Fill sets a chunk of VARCHAR and TIMESTAMP columns to values, which holds one row after another. The value null stands for NULL.
func Fill(chunk duckdb.DataChunk, values []string, width int, null string, isTimestamp func(column int) bool) error {
	for column := range min(width, len(values)) {
		handle, err := chunk.GetVector(column)
		if err != nil {
			continue // The query does not read the column.
		}
		if v := vectorOf(handle); !isTimestamp(column) {
			v.setTexts(values[column:], width, null)
		} else {
			v.setTimestamps(values[column:], width, null)
		}
	}
	return chunk.SetSize(len(values) / width)
}

// Timestamps packs the values of a TIMESTAMP column for Fill.
type Timestamps struct{ packed []byte }

// Pack returns the value for a count of microseconds since 1970.
func (t *Timestamps) Pack(micros int64) string {
	const size, perBlock = 8, 512
	if len(t.packed) == cap(t.packed) {
		t.packed = make([]byte, 0, size*perBlock)
	}
	t.packed = binary.NativeEndian.AppendUint64(t.packed, uint64(micros))
	return scan.View(t.packed[len(t.packed)-size:])
}

func (v *vector) setTimestamps(values []string, stride int, null string) {
	for row := 0; row*stride < len(values); row++ {
		if value := values[row*stride]; value == null {
			v.setNull(row)
		} else {
			*cell[uint64](v.data, row) = binary.NativeEndian.Uint64(scan.Bytes(value))
		}
	}
}
