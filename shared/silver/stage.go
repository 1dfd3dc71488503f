package silver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/redshift"
	"github.com/cupel-dev/cupel/shared/superpath"
)

// columnsPerStatement, at up to 1.3 KB each, stay inside the Data API's limit.
const columnsPerStatement = 100

// reading is how a table's rows come out of items.
type reading struct {
	// from is a FROM item with primary_key, element, event_time, load_id, removal and what reads name.
	from  string
	reads []superpath.Read
}

// misfits returns, for each column, its index counted from first if its value does not fit.
func (r reading) misfits(first int) []string {
	misfits := make([]string, len(r.reads))
	for i, column := range r.reads {
		misfits[i] = fmt.Sprintf("case when %s then '%d,' else '' end", column.Misfit, first+i)
	}
	return misfits
}

func (r rows) read(items string) reading {
	return r.readKeeping(items, "primary_key, event_time, load_id, removal")
}

func (r rows) readKeeping(items, columns string) reading {
	var reader superpath.Reader
	for column := range strings.SplitSeq(columns, ", ") {
		reader.Keep("i." + column + " as " + column)
	}
	root, source := item, fmt.Sprintf("(%s) i where %s", items, matchSQL(r.Where))
	if r.Array != nil {
		array := superpath.At(item, *r.Array)
		root, source = "e", fmt.Sprintf("(%s) i, %s as e at n where json_typeof(%[2]s) = 'array' and %s", items, array, matchSQL(r.Where))
		reader.Keep("cast(n as integer) as element")
	}
	reads := make([]superpath.Read, len(r.Columns))
	for i, c := range r.Columns {
		reads[i] = reader.Add(root, c.Field)
	}
	return reading{from: reader.From(source), reads: reads}
}

// notArraySQL returns a FROM clause's tail for the items whose array is something else.
func (r rows) notArraySQL(items string) string {
	return fmt.Sprintf("(%s) i where json_typeof(%s) not in ('array', 'null') and %s", items, superpath.At(item, *r.Array), matchSQL(r.Where))
}

// stageOf names the temporary table for the rows of a batch's i-th table.
func stageOf(i int) redshift.Relation {
	return redshift.Relation{Name: fmt.Sprintf("cupel_stage_%d", i)}
}

// partOf names the temporary table for one of a wide table's parts.
func partOf(stage redshift.Relation, part int) redshift.Relation {
	return stage.Suffixed(fmt.Sprint("_", part))
}

// parts cuts a wide table into some whose SQL fits a Data API statement.
func (r rows) parts() (parts []rows) {
	for columns := range slices.Chunk(r.Columns, columnsPerStatement) {
		r.Columns = columns
		parts = append(parts, r)
	}
	return parts
}

// stageSQL makes stage hold the rows for items, and for each the indexes of the columns that did not fit.
func (r rows) stageSQL(stage redshift.Relation, items string) (sql []string) {
	parts := r.parts()
	if len(parts) == 1 {
		return []string{r.stagePartSQL(stage, items, 0)}
	}
	var from string
	var misfits []string
	owners := map[string]int{}
	for i, part := range parts {
		table := partOf(stage, i)
		sql = append(sql, part.stagePartSQL(table, items, i*columnsPerStatement))
		misfits = append(misfits, fmt.Sprintf("p%d._cupel_misfits", i))
		for _, c := range part.Columns {
			owners[c.Name] = i
		}
		if i == 0 {
			from = table.String() + " p0"
			continue
		}
		from += fmt.Sprintf("\njoin %s p%d on p%[2]d.primary_key = p0.primary_key", table, i)
		if r.Array != nil {
			from += fmt.Sprintf(` and p%d."position" = p0."position"`, i)
		}
	}
	var values []string
	for _, column := range r.columns() {
		values = append(values, fmt.Sprintf("p%d.%s", owners[column.Name], redshift.Ident(column.Name)))
	}
	return append(sql, createStageSQL(stage, values, misfits, from))
}

// stagePartSQL stages all of r's columns, of which the first has the index first.
func (r rows) stagePartSQL(stage redshift.Relation, items string, first int) string {
	read := r.read(items)
	values := []string{"primary_key"}
	if r.Array != nil {
		values = append(values, "element")
	}
	for _, column := range read.reads {
		values = append(values, column.Value)
	}
	values = append(values, "event_time", "load_id")
	if r.Deletes == config.DeletesSoft {
		values = append(values, "removal = 1")
	}
	for i, column := range r.columns() {
		values[i] += " as " + redshift.Ident(column.Name)
	}
	return createStageSQL(stage, values, read.misfits(first), read.from)
}

func createStageSQL(stage redshift.Relation, values, misfits []string, from string) string {
	return fmt.Sprintf("create temporary table %s distkey (primary_key) as\n%s", stage, selectStagedSQL(values, misfits, from))
}

func selectStagedSQL(values, misfits []string, from string) string {
	return fmt.Sprintf("select %s,\n  cast(%s as varchar(8192)) as _cupel_misfits\nfrom %s", strings.Join(values, ", "), strings.Join(misfits, "\n    || "), from)
}

func (r rows) insertSQL(into redshift.Relation, from string) string {
	return fmt.Sprintf("insert into %s (%s) select %[2]s from %s", into, redshift.Idents(redshift.Names(r.columns())), from)
}
