package duck

import (
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// datum is a Go type that stands for one of DuckDB's. Only a result is a list, in which "" is NULL.
type datum interface {
	string | int64 | float64 | bool | []byte | time.Time | duckdb.Interval | []string
}

func typeOf[T datum]() duckdb.TypeInfo {
	t := duckdb.TYPE_VARCHAR
	switch any(*new(T)).(type) {
	case int64:
		t = duckdb.TYPE_BIGINT
	case float64:
		t = duckdb.TYPE_DOUBLE
	case bool:
		t = duckdb.TYPE_BOOLEAN
	case []byte:
		t = duckdb.TYPE_BLOB
	case time.Time:
		t = duckdb.TYPE_TIMESTAMP
	case duckdb.Interval:
		t = duckdb.TYPE_INTERVAL
	case []string:
		info, _ := duckdb.NewListInfo(typeOf[string]()) // It fails only for nil.
		return info
	}
	info, _ := duckdb.NewTypeInfo(t) // It fails only for nested types.
	return info
}

func fixed[T any](v *vector, row int) T { return *cell[T](v.data, row) }

// getter returns what reads a row's value. Text and bytes are borrowed for the chunk, and must not be changed.
func getter[T datum]() func(*vector, int) T {
	var get any = fixed[T]
	switch any(*new(T)).(type) {
	case string:
		get = (*vector).text
	case []byte:
		get = (*vector).bytes
	case time.Time:
		get = func(v *vector, row int) time.Time { return time.UnixMicro(fixed[int64](v, row)).UTC() }
	case duckdb.Interval:
		get = func(v *vector, row int) duckdb.Interval {
			span := fixed[intervalCell](v, row)
			return duckdb.Interval{Months: span.months, Days: span.days, Micros: span.micros}
		}
	}
	return get.(func(*vector, int) T)
}

func setter[T datum]() func(*vector, int, T) {
	var set any = func(v *vector, row int, value T) { *cell[T](v.data, row) = value }
	switch any(*new(T)).(type) {
	case string:
		set = (*vector).setText
	case []byte:
		set = (*vector).setBytes
	case []string:
		set = (*vector).setList
	case time.Time:
		set = func(v *vector, row int, at time.Time) { *cell[int64](v.data, row) = at.UnixMicro() }
	case duckdb.Interval:
		set = func(v *vector, row int, span duckdb.Interval) {
			*cell[intervalCell](v.data, row) = intervalCell{span.Months, span.Days, span.Micros}
		}
	}
	return set.(func(*vector, int, T))
}
