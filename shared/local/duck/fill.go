package duck

import (
	"errors"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/cupel-dev/cupel/shared/local/temporal"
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
		} else if err := v.setTimestamps(values[column:], width, null); err != nil {
			return err
		}
	}
	return chunk.SetSize(len(values) / width)
}

// setTimestamps is setTexts for times that are written plainly.
func (v *vector) setTimestamps(values []string, stride int, null string) error {
	last, micros := null, int64(0)
	for row := 0; row*stride < len(values); row++ {
		switch value := values[row*stride]; value {
		case null:
			v.setNull(row)
		case last:
		default:
			var ok bool
			if micros, ok = temporal.ParsePlain(value); !ok {
				return errors.New("internal error in the local warehouse: a time was not written plainly")
			}
			last = value
		}
		*cell[int64](v.data, row) = micros
	}
	return nil
}
