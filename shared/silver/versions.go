package silver

import (
	"fmt"

	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/load"
	"github.com/cupel-dev/cupel/shared/redshift"
)

// versionColumns are those that rank a key's versions.
const versionColumns = `lane, removal, event_time, "sequence", digest, load_id`

// keyHashes stand for a key in a versions table, which every run scans: they are
// a third of the text's size. With 96 bits, a billion keys have a collision once
// in a hundred billion times.
const (
	keyHash   = "farmfingerprint64(rtrim(primary_key))"
	keyHashes = keyHash + " as key_hash, cast(farmfingerprint64(rtrim(primary_key) || '|') % 2147483647 as integer) as key_check"
)

// sameKeySQL compares two tables' keyHashes. A join on just one equality can pass over most rows as it scans.
func sameKeySQL(a, b string) string {
	return fmt.Sprintf("%[1]s.key_hash = %[2]s.key_hash and cast(%[1]s.key_check as bigint) - %[2]s.key_check = 0", a, b)
}

// newestFirst orders a key's versions. It ends in the load only so that, of
// identical records, the first to be loaded stays the winner.
const newestFirst = `event_time desc, "sequence" desc, removal desc, digest desc, load_id`

// pass applies a span of bronze's loads to a generation.
type pass struct {
	stream           *config.Stream
	bronze, versions redshift.Relation
	// The span is the loads after one id, up to and including another.
	after, through int64
	// sweeps is how many of the last loads have the versions that they beat deleted.
	sweeps int64
	// keys, if set, narrows the pass to some items.
	keys  []string
	lanes bool
}

// condition picks the pass's rows of bronze.
func (p pass) condition() string {
	if p.keys != nil {
		return "primary_key in (" + redshift.Literals(p.keys) + ")"
	}
	return fmt.Sprintf("load_id > %d and load_id <= %d", p.after, p.through)
}

func createVersionsSQL(versions redshift.Relation) string {
	return fmt.Sprintf(`create table %s (key_hash bigint, key_check integer, lane smallint, removal smallint, event_time timestamp, `+
		`"sequence" %s, digest bigint, load_id bigint, data super) distkey (key_hash) sortkey (load_id)`, versions, load.SequenceType)
}

// won is the condition that a ranked record is new, and has won.
func (p pass) won() string { return fmt.Sprintf("place = 1 and load_id > %d", p.after) }

// changedSQL returns the query for the keys that have a new winner.
func (p pass) changedSQL() string { return "select primary_key from cupel_ranked where " + p.won() }

func (p pass) storedData() string {
	if p.lanes {
		return "data"
	}
	return "cast(null as super)"
}

// storeVersionsSQL adds the new winners. The versions that they beat may stay
// until a later pass sweeps them out: a key's winner is the one with the last load.
func (p pass) storeVersionsSQL() []string {
	sql := []string{fmt.Sprintf("insert into %s select %s, %s, %s from cupel_ranked where %s",
		p.versions, keyHashes, versionColumns, p.storedData(), p.won())}
	if p.after == 0 || p.sweeps == 0 {
		return sql
	}
	return append(sql, fmt.Sprintf(`delete from %[1]s using (
  select key_hash, key_check, lane, max(load_id) as last_load from %[1]s where load_id > %[2]d group by key_hash, key_check, lane
) won
where %[3]s and %[1]s.lane - won.lane = 0 and %[1]s.load_id < won.last_load`, p.versions, p.through-p.sweeps, sameKeySQL(p.versions.String(), "won")))
}

// itemsSQL returns the query for the changed keys' items, as a table with this
// way of treating deletes should show them.
func (p pass) itemsSQL(deletes config.Deletes) string {
	const columns = "primary_key, event_time, load_id, removal, data"
	if !p.lanes {
		return fmt.Sprintf("select %s from cupel_ranked where %s and removal = 0", columns, p.won())
	}
	winners := fmt.Sprintf("cupel_ranked where place = 1 and primary_key in (%s)", p.changedSQL())
	if deletes == config.DeletesSoft {
		// The newest version says whether the item is deleted, and the newest that has the item says what it was.
		newest := "over (partition by primary_key order by " + newestFirst + " rows between unbounded preceding and unbounded following)"
		return fmt.Sprintf(`select primary_key, last_time as event_time, last_load as load_id, last_removal as removal, data from (
  select primary_key, data, first_value(event_time) %[1]s as last_time,
    max(load_id) over (partition by primary_key) as last_load, first_value(removal) %[1]s as last_removal,
    row_number() over (partition by primary_key order by lane / %[2]d, %[3]s) as pick
  from %[4]s
) lanes where pick = 1`, newest, load.BareLane, newestFirst, winners)
	}
	if deletes == config.DeletesIgnoreTTL {
		winners += fmt.Sprintf(" and lane %% %d <> %d", load.BareLane, load.ExpiryLane)
	}
	return fmt.Sprintf(`select %[1]s from (
  select %[1]s, row_number() over (partition by primary_key order by %[2]s) as pick
  from %[3]s
) lanes where pick = 1 and removal = 0`, columns, newestFirst, winners)
}
