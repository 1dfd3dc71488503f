package silver

import (
	"fmt"
	"strings"

	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/load"
)

// rankedColumns are those of cupel_ranked, but for what its records carry.
// held is the time of a stored version that may have lost.
const rankedColumns = "primary_key, " + versionColumns + ", place, repeated, held"

// rankSQL ranks the span's records, together with the stored versions of their
// keys, in the temporary table cupel_ranked. Place 1 is the winner.
//
// Without lanes a key has one winner, and a stored version needs no data: if it
// wins, nothing changes. With lanes a key has a winner in each, with its data,
// so that any way of treating deletes can be worked out from them.
func (p pass) rankSQL() []string {
	return p.rankCarryingSQL(p.contendersSQL(), []string{"data"}, []string{p.storedData()})
}

// rankCarryingSQL ranks a query over contendersSQL, which has rankedColumns and
// then the carried ones. A stored version has the values of stored for those.
func (p pass) rankCarryingSQL(contenders string, carried, stored []string) []string {
	return []string{
		"create temporary table cupel_ranked distkey (primary_key) as\n" + contenders,
		p.breakTiesSQL(strings.Join(carried, ", "), strings.Join(stored, ", ")),
	}
}

// contendersSQL reads the span's records, once. Time alone settles most keys, which
// give only their new winner. Those that are tied give all their records, in place 0.
func (p pass) contendersSQL() string {
	on := "r.key_hash = " + keyHash
	if p.lanes {
		on += " and r.rival_lane = " + p.laneSQL()
	}
	return fmt.Sprintf(`select primary_key, %s as lane, cast(%s as smallint) as removal,
  event_time, nvl("sequence", '') as "sequence", %s as digest, load_id,
  cast(1 - nvl(tied, 0) as bigint) as place, 0 as repeated, held, data
from %s b left join (
%s
) r on %s
where %s and (tied = 1 or event_time = nvl(latest, event_time))`,
		p.laneSQL(), load.RemovalSQL, load.DigestSQL, p.bronze, p.rivalsSQL(), on, p.condition())
}

// rivalsSQL finds the keys and lanes that have several versions, with the latest's
// time, and as held the last time of those stored that are not the latest. They are
// tied if some are alike, or with lanes if one is stored, and must then be sorted in full.
//
// It knows a key by its hash, since numbers are sorted and joined in half the time
// of text. Keys that share a hash are tied too, and that sorting parts them.
func (p pass) rivalsSQL() string {
	partition, contested := "key_hash", "newer is not null"
	if p.lanes {
		partition, contested = partition+", lane", contested+" or tie = 1"
	}
	window := "over (partition by " + partition + " order by event_time desc)"
	var digest, storedDigest string
	ties := []string{"lag(event_time) " + window + " = event_time", "lag(key_check) " + window + " <> key_check"}
	if !p.repeatsKeepTime() {
		digest, storedDigest = ", "+load.DigestSQL+" as digest", ", digest"
		ties = append(ties, "lag(digest) "+window+" = digest")
	}
	if p.lanes {
		ties = append(ties, "held is not null")
	}
	versions := fmt.Sprintf("select %s,\n        %s as lane, event_time, cast(null as timestamp) as held%s from %s b where %s",
		keyHashes, p.laneSQL(), digest, p.bronze, p.condition())
	if p.after > 0 {
		versions += fmt.Sprintf(`
      union all
      select key_hash, key_check, lane, event_time, event_time%s from %s
      where key_hash in (select %s from %s where %s)`, storedDigest, p.versions, keyHash, p.bronze, p.condition())
	}
	return fmt.Sprintf(`  select key_hash, lane as rival_lane, max(newer) as latest, max(held) as held, max(tie) as tied
  from (
    select key_hash, lane, held, lag(event_time) %s as newer,
      case when %s then 1 else 0 end as tie
    from (
      %s
    ) versions
  ) ordered
  where %s group by key_hash, lane`, window, strings.Join(ties, " or "), versions, contested)
}

// breakTiesSQL sorts the records in place 0 among their keys' stored versions, and adds them all in their places.
func (p pass) breakTiesSQL(carried, stored string) string {
	candidates := fmt.Sprintf("select primary_key, %s, %s from cupel_ranked where place = 0", versionColumns, carried)
	if p.after > 0 {
		candidates += fmt.Sprintf(`
  union all
  select primary_key, %s, %s from (%s) stored where age = 1`, versionColumns, stored, p.storedSQL())
	}
	window := "over (partition by primary_key, lane order by " + newestFirst + ")"
	repeated := []string{"lag(digest) " + window + " = digest", "lag(removal) " + window + " = removal"}
	if p.repeatsKeepTime() {
		repeated = append(repeated, "lag(event_time) "+window+" = event_time")
	}
	return fmt.Sprintf(`insert into cupel_ranked
select primary_key, %s, row_number() %s,
  case when %s then 1 else 0 end,
  case when load_id <= %d then event_time end, %s
from (
  %s
) candidates`, versionColumns, window, strings.Join(repeated, "\n    and "), p.after, carried, candidates)
}

// storedSQL returns the stored versions of the keys that are tied, or with lanes of all, numbered from the last.
func (p pass) storedSQL() string {
	keys := "select distinct primary_key from cupel_ranked"
	if !p.lanes {
		keys += " where place = 0"
	}
	return fmt.Sprintf(`
    select primary_key, %s, data, row_number() over (partition by primary_key, lane order by load_id desc) as age
    from %s v join (select primary_key, %s from (%s) keys) k on %s
  `, versionColumns, p.versions, keyHashes, keys, sameKeySQL("v", "k"))
}

// repeatsKeepTime is true of changes, and of events whose time is in their content.
// Any other event that is sent again arrives at another time.
func (p pass) repeatsKeepTime() bool {
	return p.stream.Type == config.DynamoDB || p.stream.Time != nil && !p.stream.Hides(p.stream.Time.Path)
}

func (p pass) laneSQL() string {
	if p.lanes {
		return "cast(" + load.LaneSQL(p.stream) + " as smallint)"
	}
	return "cast(0 as smallint)"
}
