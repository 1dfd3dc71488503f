package duck

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/duckdb/duckdb-go/v2"
)

// function is a Go function that SQL can call. A NULL argument gives NULL.
type function struct {
	config duckdb.ScalarFuncConfig
	// fill computes a chunk of rows into the result.
	fill func(a *args, result *vector, lax bool) error
	// lax makes the result NULL where the function fails.
	lax bool
}

func (f *function) Config() duckdb.ScalarFuncConfig { return f.config }

func (f *function) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: f.run}
}

func (f *function) run(_ context.Context, state *duckdb.ChunkIteratorState) (err error) {
	defer func() {
		// A panic that reached DuckDB would end the process.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error in the local warehouse: %v", fault)
		}
	}()
	input, result := state.GetInputChunk(), vectorOf(state.GetResultVector())
	a := &args{columns: make([]vector, input.ColumnCount()), rows: input.GetSize()}
	for i := range a.columns {
		column, err := input.GetVector(i)
		if err != nil {
			return err
		}
		a.columns[i] = vectorOf(column)
	}
	defer result.flush()
	for i := range a.columns {
		result.takeNulls(&a.columns[i], a.rows)
	}
	return f.fill(a, &result, f.lax)
}

// args is a function's arguments for one row.
type args struct {
	columns   []vector
	row, rows int
}

func (a *args) text(i int) string { return a.columns[i].text(a.row) }

func (a *args) number(i int) int64 { return fixed[int64](&a.columns[i], a.row) }

// functions holds functions by name. In SQL each name has the prefix rs_.
type functions map[string]*function

// errNull makes a function's result NULL.
var errNull = errors.New("null")

// cleanup, if it is set, is called at the end of a chunk of rows.
type cleanup func()

// byChunk defines a function that keeps state from row to row: start is called for each chunk of them.
func byChunk[R datum](start func(*cleanup) func(*args) (R, error), params ...duckdb.TypeInfo) *function {
	return &function{
		// Special handling only stops the driver from looking for NULLs again.
		config: duckdb.ScalarFuncConfig{InputTypeInfos: params, ResultTypeInfo: typeOf[R](), SpecialNullHandling: true},
		fill: func(a *args, result *vector, lax bool) error {
			var done cleanup
			compute, set := start(&done), setter[R]()
			for a.row = range a.rows {
				if result.isNull(a.row) {
					continue
				}
				switch value, err := compute(a); {
				case err == nil:
					set(result, a.row, value)
				case lax || errors.Is(err, errNull):
					result.setNull(a.row)
				default:
					return err
				}
			}
			if done != nil {
				done()
			}
			return nil
		},
	}
}

func byRow[R datum](compute func(*args) (R, error), params ...duckdb.TypeInfo) *function {
	return byChunk(func(*cleanup) func(*args) (R, error) { return compute }, params...)
}

func of1[A, R datum](f func(A) (R, error)) *function {
	first := getter[A]()
	return byRow(func(a *args) (R, error) { return f(first(&a.columns[0], a.row)) }, typeOf[A]())
}

func of2[A, B, R datum](f func(A, B) (R, error)) *function {
	first, second := getter[A](), getter[B]()
	return byRow(func(a *args) (R, error) { return f(first(&a.columns[0], a.row), second(&a.columns[1], a.row)) }, typeOf[A](), typeOf[B]())
}

func of3[A, B, C, R datum](f func(A, B, C) (R, error)) *function {
	first, second, third := getter[A](), getter[B](), getter[C]()
	return byRow(func(a *args) (R, error) {
		return f(first(&a.columns[0], a.row), second(&a.columns[1], a.row), third(&a.columns[2], a.row))
	}, typeOf[A](), typeOf[B](), typeOf[C]())
}

func pure1[A, R datum](f func(A) R) *function {
	return of1(func(a A) (R, error) { return f(a), nil })
}

func pure2[A, B, R datum](f func(A, B) R) *function {
	return of2(func(a A, b B) (R, error) { return f(a, b), nil })
}

// warmed makes f first touch all of its first argument's text. The processor then
// fetches many rows' from memory at once, where f would wait for each in turn.
func warmed(f *function) *function {
	fill := f.fill
	f.fill = func(a *args, result *vector, lax bool) error {
		runtime.KeepAlive(a.columns[0].touch(a.rows))
		return fill(a, result, lax)
	}
	return f
}
