package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/cupel-dev/cupel/shared/local/bulk"
	"github.com/cupel-dev/cupel/shared/local/catalog"
	"github.com/cupel-dev/cupel/shared/redshift/syntax"
)

// COPY cannot add a column, so loaders COPY into a new temporary table and INSERT from
// that. Where nothing else could see that table, the COPY runs the INSERT too, straight
// from the files. The results are the same, and the rows are stored once.

// errRelay fails such a COPY where it cannot tell which of the two statements is at fault.
var errRelay = errors.New("the local warehouse ran a COPY and an INSERT as one, and must now run them in turn")

// relay is a COPY that has run, or is running, the INSERT after it.
type relay struct {
	table catalog.ID
	// from is the FROM item that stands for the table.
	from string
	rows int64
}

// relayable returns the next statement, if it takes all of table's rows and is the only one that can.
func (r *run) relayable(s *syntax.Copy, table *catalog.Object, loaded []catalog.Column) *syntax.Insert {
	if !r.EndsSession || !r.repeatable || r.stepwise || r.settings.timeout() > 0 || !table.Temporary || r.previous.made != table.ID {
		return nil
	}
	// DuckDB would not check a column that the INSERT passes over, so the load must check them all.
	unchecked := func(c catalog.Column) bool { return !bulk.Converts(c.Type) }
	if s.Table.Schema != "" || len(loaded) < len(table.Columns) || slices.ContainsFunc(loaded, unchecked) {
		return nil
	}
	names := func(sql string) bool { return strings.Contains(strings.ToLower(sql), strings.ToLower(table.Name)) }
	if len(r.Rest) == 0 || !names(r.Rest[0]) || slices.ContainsFunc(r.Rest[1:], names) {
		return nil
	}
	next, _ := parse(r.Rest[0], r.settings.parsing())
	if insert, ok := next.(*syntax.Insert); ok && insert.Table.Name != table.Name && copiesAll(insert.Query, table.Name) {
		return insert
	}
	return nil
}

// copiesAll reports whether a query gives just one row for each of a table's, of columns and constants.
func copiesAll(query *syntax.Query, table string) bool {
	if query == nil || query.With != nil || query.Limit != nil || query.Offset != nil || query.OrderBy != nil {
		return false
	}
	s, ok := query.Body.(*syntax.Select)
	if !ok || len(s.From) != 1 || s.Distinct || s.GroupBy != nil || s.GroupByAll {
		return false
	}
	for _, clause := range []syntax.Expr{s.Top, s.Where, s.StartWith, s.ConnectBy, s.Having, s.Qualify} {
		if clause != nil {
			return false
		}
	}
	for _, item := range s.Items {
		switch item.Expr.(type) {
		case *syntax.ColumnRef, *syntax.Star, *syntax.Literal:
		default:
			return false
		}
	}
	from, ok := s.From[0].(*syntax.TableRef)
	if !ok {
		return false
	}
	name, ok := from.Path.(*syntax.ColumnRef)
	return ok && len(name.Parts) == 1 && name.Parts[0].Name == table
}

// relayTo runs insert on the rows of a query, in place of table's.
func (r *run) relayTo(insert *syntax.Insert, table *catalog.Object, query string) (int64, error) {
	r.left.relay = &relay{table: table.ID, from: "(" + query + ")"}
	if err := r.change(insert, insert.Table); err != nil {
		r.stepwise = true
		return 0, errRelay
	}
	r.left.relay.rows = r.result.Rows
	return r.result.Rows, nil
}
