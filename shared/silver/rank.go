package silver

import (
	"fmt"
	"strings"

	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/load"
)

// rankSQL ranks the span's records, together with the stored versions of their
// keys, in the temporary table cupel_ranked. Place 1 is the winner.
//
// Without lanes a key has one winner, and a stored version needs no data: if it
// wins, nothing changes. With lanes a key has a winner in each, with its data,
// so that any way of treating deletes can be worked out from them.
//
// Time alone settles most keys. Those are not sorted, and give the table only
// their new winner and the stored version that it beat.
func (p pass) rankSQL() string {
	return p.createRankedSQL(p.rankedSQL())
}

func (p pass) createRankedSQL(query string) string {
	return fmt.Sprintf("create temporary table cupel_ranked distkey (primary_key) as\nwith rivals as (\n%s\n)\n%s", p.rivalsSQL(), query)
}

// rankedColumns are those of rankedSQL, but for data. held is the time of a stored version that may have lost.
const rankedColumns = "primary_key, " + versionColumns + ", place, repeated, held"

func (p pass) rankedSQL() string { return p.settledSQL() + "\nunion all\n" + p.tiedSQL() }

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
	return fmt.Sprintf(`  select key_hash, lane, max(newer) as latest, max(held) as held, max(tie) as tied
  from (
    select key_hash, lane, held, lag(event_time) %s as newer,
      case when %s then 1 else 0 end as tie
    from (
      %s
    ) versions
  ) ordered
  where %s group by key_hash, lane`, window, strings.Join(ties, " or "), versions, contested)
}

// settledSQL returns the records that have no rival, or win by their time.
func (p pass) settledSQL() string {
	return fmt.Sprintf("select %s, cast(1 as bigint) as place, 0 as repeated, held\nfrom %s and nvl(tied, 0) = 0 and event_time = nvl(latest, event_time)",
		p.recordSQL(), p.withRivalsSQL("left join"))
}

// tiedSQL sorts all the versions of the tied rivals.
func (p pass) tiedSQL() string {
	candidates := fmt.Sprintf("select %s\n  from %s and tied = 1", p.recordSQL(), p.withRivalsSQL("join"))
	if p.after > 0 {
		candidates += fmt.Sprintf(`
  union all
  select primary_key, %[1]s, data from (
    select primary_key, %[1]s, %[2]s as data,
      row_number() over (partition by primary_key, lane order by load_id desc) as age
    from %[3]s
  ) stored where age = 1`, versionColumns, p.storedData(), p.tiedStoredSQL())
	}
	window := "over (partition by primary_key, lane order by " + newestFirst + ")"
	repeated := []string{"lag(digest) " + window + " = digest", "lag(removal) " + window + " = removal"}
	if p.repeatsKeepTime() {
		repeated = append(repeated, "lag(event_time) "+window+" = event_time")
	}
	return fmt.Sprintf("select primary_key, %s, data,\n  row_number() %s,\n  case when %s then 1 else 0 end,\n  case when load_id <= %d then event_time end\nfrom (\n  %s\n) candidates",
		versionColumns, window, strings.Join(repeated, "\n    and "), p.after, candidates)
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

// recordSQL lists the key, versionColumns and data of the bronze row b.
func (p pass) recordSQL() string {
	return fmt.Sprintf(`b.primary_key, %s as lane, cast(%s as smallint) as removal,
    event_time, nvl("sequence", '') as "sequence", %s as digest, load_id, data`, p.laneSQL(), load.RemovalSQL, load.DigestSQL)
}

// withRivalsSQL returns a FROM clause's tail that joins the span's records to their rivals.
func (p pass) withRivalsSQL(join string) string {
	on := "r.key_hash = " + keyHash
	if p.lanes {
		on += " and r.rival_lane = " + p.laneSQL()
	}
	return fmt.Sprintf("%s b %s (select key_hash, lane as rival_lane, latest, held, tied from rivals) r on %s\n  where %s",
		p.bronze, join, on, p.condition())
}

// tiedStoredSQL returns a FROM item of the stored versions, in every lane, of the span's keys that are tied in any.
func (p pass) tiedStoredSQL() string {
	return fmt.Sprintf(`%s v
  join (select primary_key, %s from (
    select distinct primary_key from %s where %s and %s in (select key_hash from rivals where tied = 1)
  ) keys) k on %s`, p.versions, keyHashes, p.bronze, p.condition(), keyHash, sameKeySQL("v", "k"))
}
