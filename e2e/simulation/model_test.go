package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// release is one deployment of the project.
type release struct {
	factor int
	// wide gives silver and gold another column.
	wide bool
	// tagged gives the stream an array table. Without one, silver is staged as it is ranked.
	tagged bool
}

func (r release) files() map[string]string {
	column, selected, arrays := "", "", ""
	if r.tagged {
		arrays = "tags: {path: tags, columns: {label: {path: ., type: integer}}}"
	}
	if r.wide {
		column, selected = ", again: {path: amount, type: bigint}", ", max(again) as most"
	}
	sums := fmt.Sprintf("select ward, sum(amount) * %d as total%s from {{ ref('items') }} group by 1", r.factor, selected)
	return map[string]string{
		"dbt_project.yml": "name: simulated\n",
		"cupel.yml": `
streams:
  items:
    type: dynamodb
    key: [id]
    columns: {ward: integer, amount: integer` + column + `}
    arrays: {` + arrays + `}
jobs:
  one: {every: 1m, threads: 1}
  two: {every: 1m, threads: 2}
  whole: {full_refresh: true}
`,
		"models/plain.sql":     "{{ config(materialized='table') }}" + sums,
		"models/published.sql": "{{ config(materialized='published') }}" + sums,
		"models/partitioned.sql": "{{ config(materialized='incremental', incremental_strategy='changed_partitions', " +
			"partition_by='ward', partition_inputs={'items': 'ward'}) }}" + sums,
		"models/seen.sql": "select ward, total from {{ ref('plain') }}",
		"models/appended.sql": `{{ config(materialized='incremental') }} select load_id from {{ source('bronze', 'items') }}
			{% if is_incremental() %} where load_id > (select max(load_id) from {{ this }}) {% endif %}`,
		"models/schema.yml": "models: [{name: published, columns: [{name: ward, data_tests: [unique]}]}]",
	}
}

// change is one record. No two of a key have the same second.
type change struct {
	key, second  int
	removed      bool
	ward, amount int
}

func (c change) line() string {
	operation := "MODIFY"
	if c.removed {
		operation = "REMOVE"
	}
	return fmt.Sprintf(`{"primary_key":"%d","operation":%q,"event_time":"2027-01-01 %02d:%02d:%02d.000000","sequence":"",`+
		`"processed_at":"2027-01-01 00:00:00.000000","data":{"ward":%d,"amount":%d,"tags":[%[7]d,%[1]d]}}`+"\n",
		c.key, operation, c.second/3600, c.second/60%60, c.second%60, c.ward, c.amount)
}

// model is what the tables must hold, worked out without SQL.
type model struct {
	sent []change
	// refused counts the lines sent that COPY refuses.
	refused int
}

// file returns a new file's content. Key 0 is never removed, and is alone in ward 0.
func (m *model) file(random *rand.Rand) string {
	var lines strings.Builder
	for i := range 1 + random.IntN(5) {
		c := change{key: 1 + random.IntN(8), second: random.IntN(80)*1000 + len(m.sent), removed: random.IntN(4) == 0, ward: 1 + random.IntN(3), amount: random.IntN(100)}
		if i == 0 {
			c.key, c.ward, c.removed = 0, 0, false
		} else if random.IntN(5) == 0 {
			c = m.sent[random.IntN(len(m.sent))]
		}
		m.sent = append(m.sent, c)
		lines.WriteString(c.line())
	}
	if random.IntN(12) == 0 {
		m.refused++
		fmt.Fprintf(&lines, `{"primary_key":"%d","operation":"MODIFY","event_time":"never","data":{}}`+"\n", m.refused)
	}
	return lines.String()
}

// rows returns a line for each row that rowsSQL must give.
func (m *model) rows(r release) []string {
	latest := map[int]change{}
	for _, c := range m.sent {
		if old, ok := latest[c.key]; !ok || c.second > old.second {
			latest[c.key] = c
		}
	}
	maps.DeleteFunc(latest, func(_ int, c change) bool { return c.removed })
	rows := []string{fmt.Sprintf("bronze|0|%d", len(m.sent)), fmt.Sprintf("appended|0|%d", len(m.sent))}
	totals := map[int]int{}
	for key, c := range latest {
		totals[c.ward] += c.amount * r.factor
		if rows = append(rows, fmt.Sprintf("items|%d|%d", key, c.amount)); r.tagged {
			rows = append(rows, fmt.Sprintf("tags|%d|%d", key, c.amount), fmt.Sprintf("tags|%d|%[1]d", key))
		}
	}
	for ward, total := range totals {
		for _, table := range []string{"seen", "published", "partitioned"} {
			rows = append(rows, fmt.Sprintf("%s|%d|%d", table, ward, total))
		}
	}
	slices.Sort(rows)
	return rows
}

func rowsSQL(tagged bool) string {
	sql := `select 'bronze', 0, count(*) from bronze.items
union all select 'appended', 0, count(*) from analytics.appended
union all select 'items', primary_key::int, amount from silver.items
union all select 'seen', ward, total from analytics.seen
union all select 'published', ward, total from analytics.published
union all select 'partitioned', ward, total from analytics.partitioned`
	if tagged {
		sql += " union all select 'tags', primary_key::int, label from silver.tags"
	}
	return sql
}

// readersSQL returns queries that give 1 at every moment after the first build.
func readersSQL(tagged bool) []string {
	items := "select count(*) from silver.items where ward = 0"
	if tagged {
		items = "select count(*) from silver.items i join silver.tags t using (primary_key) where i.ward = 0 and t.position = 0 and t.label = i.amount"
	}
	return []string{
		items,
		"select count(*) from analytics.seen where ward = 0",
		"select count(*) from analytics.published where ward = 0",
		"select count(*) from analytics.partitioned where ward = 0",
	}
}
