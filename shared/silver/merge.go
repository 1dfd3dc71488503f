package silver

import (
	"fmt"
	"strings"

	"github.com/cupel-dev/cupel/shared/redshift"
	"github.com/cupel-dev/cupel/shared/superpath"
)

// stagesSQL ranks the span's records, and stages each table's rows for the keys that change.
func (p pass) stagesSQL(tables []table) []string {
	if p.stagesInRanking(tables) {
		return append(superpath.Settings(), p.rankAndStageSQL(tables[0].Rows)...)
	}
	sql := append(superpath.Settings(), p.rankSQL()...)
	for i, t := range tables {
		sql = append(sql, t.Rows.stageSQL(stageOf(i), p.itemsSQL(t.Rows.Deletes))...)
	}
	return sql
}

// stagesInRanking is true of one table with a row for each winner. cupel_ranked
// then holds its columns, and the records themselves need not be copied.
func (p pass) stagesInRanking(tables []table) bool {
	if len(tables) != 1 || p.lanes {
		return false
	}
	r := tables[0].Rows
	return r.Array == nil && len(r.Where) == 0 && len(r.parts()) == 1
}

func (p pass) rankAndStageSQL(r rows) []string {
	read, values := r.readKeeping(p.contendersSQL(), rankedColumns), []string{rankedColumns}
	var carried, stored []string
	for i, c := range r.Columns {
		carried, stored = append(carried, rankedColumn(i)), append(stored, fmt.Sprintf("cast(null as %s)", c.Type))
		values = append(values, read.reads[i].Value+" as "+rankedColumn(i))
	}
	return p.rankCarryingSQL(selectStagedSQL(values, read.misfits(0), read.from), append(carried, "_cupel_misfits"), append(stored, "''"))
}

// rankedColumn names a table's i-th column in cupel_ranked, where its own name might be taken.
func rankedColumn(i int) string { return fmt.Sprint("column_", i) }

// staged returns a FROM item of the rows that stagesSQL has staged for the i-th table.
func (p pass) staged(tables []table, i int) string {
	if !p.stagesInRanking(tables) {
		return stageOf(i).String()
	}
	values := []string{"primary_key"}
	for n, c := range tables[i].Rows.Columns {
		values = append(values, rankedColumn(n)+" as "+redshift.Ident(c.Name))
	}
	return fmt.Sprintf("(select %s, event_time as _event_time, load_id as _load_id, _cupel_misfits\n  from cupel_ranked where %s and removal = 0) staged",
		strings.Join(values, ", "), p.won())
}

// dropStagesSQL drops what stagesSQL makes.
func (p pass) dropStagesSQL(tables []table) string {
	sql := "drop table cupel_ranked"
	if p.stagesInRanking(tables) {
		return sql
	}
	for i, t := range tables {
		sql += ", " + stageOf(i).String()
		if parts := t.Rows.parts(); len(parts) > 1 {
			for part := range parts {
				sql += ", " + partOf(stageOf(i), part).String()
			}
		}
	}
	return sql
}

// deleteSQL deletes the changed keys' rows. Each has the time of a stored version,
// by which most rows are passed over unread, and a key that is new costs no search.
func (p pass) deleteSQL(table redshift.Relation) string {
	return fmt.Sprintf(`delete from %s where primary_key in (%s)
  and _event_time in (select held from cupel_ranked)`, table, p.changedSQL())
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
