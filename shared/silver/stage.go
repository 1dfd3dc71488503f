package silver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/redshift"
	"github.com/cupel-dev/cupel/shared/superpath"
)

// columnsPerStatement, at up to a kilobyte each, stay inside the Data API's limit.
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
		table := stage.Suffixed(fmt.Sprint("_", i))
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

// stagesSQL ranks the span's records, and stages each table's rows for the keys that change.
func (p pass) stagesSQL(tables []table) []string {
	if p.stagesInRanking(tables) {
		return append(superpath.Settings(), p.rankAndStageSQL(tables[0].Rows))
	}
	sql := append(superpath.Settings(), p.rankSQL())
	for i, t := range tables {
		sql = append(sql, t.Rows.stageSQL(stageOf(i), p.itemsSQL(t.Rows.Deletes))...)
	}
	return sql
}

// stagesInRanking is true of one table with a row for each winner. cupel_ranked
// then holds its columns, and the records themselves need not be copied.
func (p pass) stagesInRanking(tables []table) bool {
	r := tables[0].Rows
	return len(tables) == 1 && !p.lanes && r.Array == nil && len(r.Where) == 0 && len(r.parts()) == 1
}

func (p pass) rankAndStageSQL(r rows) string {
	read, values := r.readKeeping(p.rankedSQL(), rankedColumns), []string{rankedColumns}
	for i, column := range read.reads {
		values = append(values, fmt.Sprintf("%s as column_%d", column.Value, i))
	}
	return p.createRankedSQL(selectStagedSQL(values, read.misfits(0), read.from))
}

// staged returns a FROM item of the rows that stagesSQL has staged for the i-th table.
func (p pass) staged(tables []table, i int) string {
	if !p.stagesInRanking(tables) {
		return stageOf(i).String()
	}
	values := []string{"primary_key"}
	for n, c := range tables[i].Rows.Columns {
		values = append(values, fmt.Sprintf("column_%d as %s", n, redshift.Ident(c.Name)))
	}
	return fmt.Sprintf("(select %s, event_time as _event_time, load_id as _load_id, _cupel_misfits\n  from cupel_ranked where %s and removal = 0) staged",
		strings.Join(values, ", "), p.won())
}

// deleteSQL deletes the changed keys' rows. Each has the time of a stored version,
// by which most rows are passed over unread, and a key that is new costs no search.
func (p pass) deleteSQL(table redshift.Relation) string {
	return fmt.Sprintf(`delete from %s where primary_key in (%s)
  and _event_time in (select event_time from cupel_ranked where load_id <= %d)`, table, p.changedSQL(), p.after)
}

// mergeSQL replaces the changed keys' rows with the staged ones. A key that is
// deleted, or no longer matches, has none staged.
func (p pass) mergeSQL(tables []table, relationOf func(name string) redshift.Relation) []string {
	sql := p.storeVersionsSQL()
	for i, t := range tables {
		relation := relationOf(t.Name)
		if p.after > 0 {
			sql = append(sql, p.deleteSQL(relation))
		}
		sql = append(sql, t.Rows.insertSQL(relation, p.staged(tables, i)))
	}
	return sql
}
