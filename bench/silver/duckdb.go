package main

import (
	"bytes"
	"database/sql"
	"fmt"

	"github.com/duckdb/duckdb-go/v2"
)

// aloneSQL makes the same table as Cupel, told the file's schema so that it need not guess.
const aloneSQL = `create table orders as
select primary_key, i.shopId.S as shop_id, i.status.S as status, i.address.M.city.S as city, try_cast(i.items.N as integer) as items,
  try_cast(i.total.N as decimal(18,2)) as total, i.gift.BOOL as gift, epoch_ms(try_cast(i.placedAt.N as bigint)) as placed_at,
  try_cast(i.promisedAt.S as timestamp) as promised_at, epoch_ms(millis) as _event_time
from (
  select dynamodb.Keys.shopId.S || '|' || dynamodb.Keys.orderId.S as primary_key, eventName,
    dynamodb.ApproximateCreationDateTime as millis, dynamodb.NewImage as i
  from read_json(?, format = 'newline_delimited', columns = {eventName: 'varchar', dynamodb: 'struct(
    ApproximateCreationDateTime bigint, Keys struct(shopId struct(S varchar), orderId struct(S varchar)),
    NewImage struct(shopId struct(S varchar), status struct(S varchar), address struct(M struct(city struct(S varchar))),
      items struct(N varchar), total struct(N varchar), gift struct(BOOL boolean), placedAt struct(N varchar), promisedAt struct(S varchar)))'})
  qualify row_number() over (partition by primary_key order by millis desc) = 1
)
where eventName <> 'REMOVE'`

// summarySQL sums up the table in a way that both dialects spell alike.
const summarySQL = `select cast(count(*) as varchar) || ' ' || cast(sum(total * items) as varchar) || ' ' || cast(count(distinct promised_at) as varchar)
  || ' ' || cast(count(placed_at) + count(gift) + count(city) as varchar) as summary from `

const aloneSuffix = ".duckdb"

// duckDBAlone reads a file of records into a new database beside it, and prints the table's summary.
func duckDBAlone(records string) error {
	connector, err := duckdb.NewConnector(records+aloneSuffix+"?autoinstall_known_extensions=false", nil)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	if _, err := db.Exec(aloneSQL, records); err != nil {
		return err
	}
	var summary string
	err = db.QueryRow(summarySQL + "orders").Scan(&summary)
	fmt.Print(summary)
	return err
}

// check refuses a comparison in which Cupel made another table.
func (b *bench) check(want string) error {
	got, err := b.command("show", "--output", "json", "--inline", summarySQL+"silver.orders").CombinedOutput()
	if err == nil && bytes.Contains(got, []byte(`"`+want+`"`)) {
		return nil
	}
	return fmt.Errorf("DuckDB alone made a table that sums up as %s, and Cupel gave: %s", want, got)
}
