package silver

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"slices"

	"github.com/cupel-dev/cupel/shared/config"
)

// progress is the Detail of a stream's silver record.
type progress struct {
	// Live is what readers see.
	Live generation `json:"live"`
	// Next is a rebuild under way, in tables that nobody reads.
	Next *generation `json:"next,omitempty"`
	// Refresh is the last run that asked for a full refresh, and Refreshing is set until that is done.
	Refresh    string `json:"refresh,omitempty"`
	Refreshing bool   `json:"refreshing,omitempty"`
	// Edits counts the changes that came from no load.
	Edits int64 `json:"edits,omitempty"`
}

// generation is a versions table, and the tables that are kept in step with it.
type generation struct {
	// Epoch is bronze's, and Through the last load that has been applied.
	Epoch   string `json:"epoch"`
	Through int64  `json:"through"`
	// Unswept counts the last loads whose beaten versions are still stored.
	Unswept int64 `json:"unswept,omitempty"`
	// Lanes is set if some table outlives a delete. See rankSQL.
	Lanes  bool   `json:"lanes,omitempty"`
	Tables packed `json:"tables"`
}

func needsLanes(tables []table) bool {
	return slices.ContainsFunc(tables, func(t table) bool { return t.Rows.Deletes != config.DeletesApply })
}

// packed is stored compressed, so that the widest stream's state fits one VARCHAR.
type packed []table

// MarshalJSON writes the tables as base64 of their deflated JSON.
func (p packed) MarshalJSON() ([]byte, error) {
	var packed bytes.Buffer
	deflate, err := flate.NewWriter(&packed, flate.DefaultCompression)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(deflate).Encode([]table(p)); err != nil {
		return nil, err
	}
	if err := deflate.Close(); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *packed) UnmarshalJSON(text []byte) error {
	var packed []byte
	if err := json.Unmarshal(text, &packed); err != nil {
		return err
	}
	return json.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode((*[]table)(p))
}
