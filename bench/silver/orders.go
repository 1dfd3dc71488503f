package main

import (
	"fmt"
	"io"
	"math/rand/v2"
)

// orders are a DynamoDB table's changes, of about 700 bytes.
var orders = shape{
	name: "orders",
	project: `streams:
  orders:
    type: dynamodb
    key: [shopId, orderId]
    columns:
      shop_id: {path: shopId, type: varchar(16)}
      status: varchar(16)
      city: {path: address.city, type: varchar(64)}
      items: integer
      total: decimal(18,2)
      gift: boolean
      placed_at: {path: placedAt, type: timestamp, from: epoch_ms}
      promised_at: {path: promisedAt, type: timestamp}
`,
	aloneSQL: `create table orders as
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
where eventName <> 'REMOVE'`,
	summary: `cast(count(*) as varchar) || ' ' || cast(sum(total * items) as varchar) || ' ' || cast(count(distinct promised_at) as varchar)
  || ' ' || cast(count(placed_at) + count(gift) + count(city) as varchar)`,
	record: writeOrder,
}

const (
	recordFormat = `{"awsRegion":"us-east-1","eventID":"%016x","eventName":"%s","userIdentity":null,"recordFormat":"application/json",` +
		`"tableName":"orders","dynamodb":{"ApproximateCreationDateTime":%d,"Keys":{%s},"%s":{%[4]s,%[6]s},"SizeBytes":300},"eventSource":"aws:dynamodb"}` + "\n"
	itemFormat = `"status":{"S":"%s"},"address":{"M":{"city":{"S":"City %d"},"street":{"S":"%d Long Street"}}},"items":{"N":"%d"},` +
		`"total":{"N":"%d.%02d"},"gift":{"BOOL":%t},"placedAt":{"N":"%d"},"promisedAt":{"S":"2027-01-%02dT%02d:30:00Z"},"note":{"S":"%016x%016x"}`
)

func writeOrder(out io.Writer, r *rand.Rand, key uint64, first bool, millis int64) {
	operation, image := "MODIFY", "NewImage"
	if first {
		operation = "INSERT"
	} else if r.IntN(10) == 0 {
		operation, image = "REMOVE", "OldImage"
	}
	keys := fmt.Sprintf(`"shopId":{"S":"shop-%d"},"orderId":{"S":"%016x"}`, key%500, key*scatter)
	item := fmt.Sprintf(itemFormat, []string{"placed", "packed", "shipped"}[r.IntN(3)], r.IntN(2000), r.IntN(999), 1+r.IntN(20),
		r.IntN(5000), r.IntN(100), r.IntN(9) == 0, millis-r.Int64N(1e9), 1+r.IntN(28), r.IntN(24), r.Uint64(), r.Uint64())
	fmt.Fprintf(out, recordFormat, r.Uint64(), operation, millis, keys, image, item)
}
