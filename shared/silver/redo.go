package silver

import (
	"context"
	"fmt"

	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/redshift"
	"github.com/cupel-dev/cupel/shared/state"
	"github.com/cupel-dev/cupel/shared/target"
)

// Redo works out some keys again, after their bronze rows were changed in place:
// in the silver tables, their versions and any rebuild under way, in one
// transaction. keys is a table with the column primary_key.
func Redo(ctx context.Context, conn *target.Conn, store *state.Store, stream *config.Stream, keys redshift.Relation) error {
	b, err := newBuilder(ctx, conn, store, stream, Options{})
	if err != nil || len(b.wanted) == 0 {
		return err
	}
	outdated := false
	_, err = store.Update(ctx, b.node, func(ctx context.Context, current state.Current) (*state.Change, error) {
		b.verify = current.Version > 0
		p, err := b.survey(ctx, current)
		if err != nil || current.Version == 0 {
			return nil, err
		}
		// Tables from another bronze table, or another keying, can only be built again.
		if outdated = !b.serving(p) || p.Next != nil && p.Next.Epoch != b.at.Epoch; outdated {
			return nil, nil
		}
		change := b.change(p)
		change.Commit = b.redoSQL(&p.Live, keys, b.versions, b.relation, 0)
		if p.Next != nil {
			change.Commit = append(change.Commit, b.redoSQL(p.Next, keys, shadow(b.versions), b.shadowOf, 1)...)
		}
		p.Edits++
		return change, nil
	})
	if err != nil || !outdated {
		return err
	}
	// The build may finish a rebuild whose first steps read the old rows.
	if _, _, err := Build(ctx, conn, store, stream, Options{}); err != nil {
		return err
	}
	return Redo(ctx, conn, store, stream, keys)
}

// redoSQL replaces the keys' rows in one generation, which is the batch's n-th.
func (b *builder) redoSQL(g *generation, keys, versions redshift.Relation, relationOf func(string) redshift.Relation, n int) []string {
	redone := pass{stream: b.stream, bronze: redshift.Relation{Name: fmt.Sprint("cupel_redone_", n)}, versions: versions, through: g.Through, lanes: g.Lanes}
	among := fmt.Sprintf("primary_key in (select primary_key from %s)", keys)
	sql := []string{
		fmt.Sprintf("create temporary table %s distkey (primary_key) as select * from %s where %s", redone.bronze, b.bronze, among),
		fmt.Sprintf("delete from %s using (select %s from %s) redone where %s", versions, keyHashes, keys, sameKeySQL(versions.String(), "redone")),
	}
	for _, t := range g.Tables {
		sql = append(sql, fmt.Sprintf("delete from %s where %s", relationOf(t.Name), among))
	}
	sql = append(sql, redone.stagesSQL(g.Tables)...)
	return append(append(sql, redone.mergeSQL(g.Tables, relationOf)...), redone.dropStagesSQL(g.Tables))
}
