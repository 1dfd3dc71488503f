package silver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cupel-dev/cupel/shared/artifact"
	"github.com/cupel-dev/cupel/shared/load"
	"github.com/cupel-dev/cupel/shared/warehouse"
)

// What a row of the tally counts, when it is not staged rows by their misfits.
const (
	repeatsTag   = "repeats"
	unmatchedTag = "unmatched"
	notArrayTag  = "not an array"
)

// tallySQL returns the query that counts what was staged, as rows of a table's
// index, a tag and a count. The stream's own counts go to its first table, and
// are left out unless these are all of its tables.
func (p pass) tallySQL(tables []table, whole bool) string {
	var parts, matches []string
	for i, t := range tables {
		parts = append(parts, fmt.Sprintf("select %d, _cupel_misfits, count(*) from %s group by _cupel_misfits", i, p.staged(tables, i)))
		if t.Rows.Array != nil {
			parts = append(parts, fmt.Sprintf("select %d, '%s', count(*) from %s", i, notArrayTag, t.Rows.notArraySQL(p.itemsSQL(t.Rows.Deletes))))
		}
		matches = append(matches, matchSQL(t.Rows.Where))
	}
	if whole {
		parts = append(parts, fmt.Sprintf("select 0, '%s', count(*) from cupel_ranked where repeated = 1", repeatsTag))
	}
	if whole && !slices.Contains(matches, matchSQL(nil)) {
		parts = append(parts, fmt.Sprintf("select 0, '%s', count(*) from %s i where %s and %s = 0\n"+
			"  and case when %s then false else true end", unmatchedTag, p.bronze, p.condition(), load.RemovalSQL, strings.Join(matches, " or ")))
	}
	return strings.Join(parts, "\nunion all ")
}

// tally is what a build has done, by table.
type tally map[string]artifact.Response

func (t tally) add(tables []table, counts *warehouse.Table) {
	for _, row := range counts.Rows {
		table, count := tables[row.Int(0)], row.Int(2)
		response := t[table.Name]
		misfit := func(name string) {
			if response.Misfits == nil {
				response.Misfits = map[string]int64{}
			}
			response.Misfits[name] += count
		}
		switch tag := row.Text(1); {
		case count == 0:
		case tag == repeatsTag:
			response.Repeats += count
		case tag == unmatchedTag:
			response.Unmatched += count
		case tag == notArrayTag:
			misfit(table.Rows.Array.String())
		default:
			response.RowsAffected += count
			for index := range strings.SplitSeq(tag, ",") {
				if i, err := strconv.Atoi(index); err == nil {
					misfit(table.Rows.Columns[i].Name)
				}
			}
		}
		t[table.Name] = response
	}
}

// restart forgets the rows of a table that is being replaced.
func (t tally) restart(name string) {
	t[name] = artifact.Response{Repeats: t[name].Repeats, Unmatched: t[name].Unmatched}
}

func (t tally) warn(name, warning string) {
	response := t[name]
	response.Warnings = append(response.Warnings, warning)
	t[name] = response
}

// finish gives every table a response.
func (t tally) finish(tables []table) {
	for _, table := range tables {
		response := t[table.Name]
		response.Message = fmt.Sprintf("INSERT %d", response.RowsAffected)
		t[table.Name] = response
	}
}
