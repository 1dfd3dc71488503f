package silver

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/redshift"
	"github.com/cupel-dev/cupel/shared/reshape"
	"github.com/cupel-dev/cupel/shared/state"
)

// rebuild plans the next part of building the stale tables from all of bronze.
// If one transaction can take it all, it replaces their rows at once. Otherwise
// it fills a second generation step by step, and replaces them from that.
func (b *builder) rebuild(ctx context.Context, p *progress, stale []table) (*state.Change, error) {
	change, goal := b.change(p), b.goal(p)
	change.Schemas = []string{b.node.Schema}
	if p.Next != nil && p.Next.Through == goal {
		return change, b.finishRebuild(ctx, change, p, stale)
	}
	next := p.Next
	if next == nil {
		next = &generation{Epoch: b.at.Epoch, Lanes: needsLanes(b.wanted), Tables: stale}
	}
	step, err := b.nextPass(ctx, next, goal)
	if err != nil {
		return nil, err
	}
	next.apply(step)
	atOnce := p.Next == nil && step.through == goal
	if !atOnce {
		step.versions = shadow(b.versions)
	}
	change.Commit = step.stagesSQL(next.Tables)
	// While old tables are updating, they do the counting of repeats.
	b.count(change, step, next.Tables, len(stale) == len(b.wanted) && (atOnce || !b.serving(p)))
	if atOnce {
		change.Commit = slices.Concat(change.Commit, []string{dropSQL(b.versions), createVersionsSQL(b.versions)}, step.storeVersionsSQL())
		return change, b.replace(ctx, change, p, next, stale, func(i int) string { return step.staged(next.Tables, i) })
	}
	if p.Next == nil {
		change.Commit = append(change.Commit, b.createShadowsSQL(stale)...)
	}
	change.Commit = append(change.Commit, step.mergeSQL(next.Tables, b.shadowOf)...)
	p.Next, change.SameRows = next, true
	// Loads that arrive meanwhile go to the live tables between steps.
	b.stepped, b.look = true, step.through < goal
	return change, nil
}

func (b *builder) finishRebuild(ctx context.Context, change *state.Change, p *progress, stale []table) error {
	if err := b.replace(ctx, change, p, p.Next, stale, func(i int) string { return b.shadowOf(stale[i].Name).String() }); err != nil {
		return err
	}
	change.Commit = append(change.Commit, dropSQL(b.versions),
		fmt.Sprintf("alter table %s rename to %s", shadow(b.versions), redshift.Ident(b.versions.Name)), b.dropShadowsSQL(stale))
	return nil
}

// continues reports whether the rebuild under way is of just these tables, as they are now declared.
func (b *builder) continues(p *progress, stale []table) bool {
	if p.Next == nil || p.Next.Epoch != b.at.Epoch || len(p.Next.Tables) != len(stale) {
		return false
	}
	return (p.Next.Lanes || !needsLanes(b.wanted)) && !slices.ContainsFunc(stale, func(t table) bool {
		next := find(p.Next.Tables, t.Name)
		return next == nil || !next.Rows.same(t.Rows)
	})
}

// abandon plans dropping a rebuild that the declarations have moved on from.
func (b *builder) abandon(p *progress) *state.Change {
	change := b.change(p)
	change.Commit, change.SameRows = []string{b.dropShadowsSQL(p.Next.Tables)}, true
	p.Next = nil
	return change
}

func (b *builder) shadowOf(table string) redshift.Relation {
	return shadow(b.store.Guard(b.relation(table)))
}

func (b *builder) createShadowsSQL(tables []table) []string {
	sql := []string{b.dropShadowsSQL(tables), createVersionsSQL(shadow(b.versions))}
	for _, t := range tables {
		definition := reshape.Table{Columns: t.Rows.columns(), Layout: reshape.Layout{Dist: config.KeyColumn}}
		sql = append(sql, definition.Create(b.shadowOf(t.Name)))
	}
	return sql
}

func (b *builder) dropShadowsSQL(tables []table) string {
	sql := dropSQL(shadow(b.versions))
	for _, t := range tables {
		sql += ", " + b.shadowOf(t.Name).String()
	}
	return sql
}

func dropSQL(relation redshift.Relation) string { return "drop table if exists " + relation.String() }

// replace adds to change the replacing of each stale table's rows with those of
// its source, and makes next the live generation.
func (b *builder) replace(ctx context.Context, change *state.Change, p *progress, next *generation, stale []table, source func(int) string) error {
	existing, err := b.existing(ctx, p, stale)
	if err != nil {
		return err
	}
	built := map[string]table{}
	for _, t := range p.Live.Tables {
		built[t.Name] = t
	}
	for i, t := range stale {
		// The declared grants come afterwards, so that a wrong one holds up no rows.
		t.Built, t.Grants = uuid.NewString(), built[t.Name].Grants
		if old, exists := existing[t.Name]; exists {
			err = b.refill(ctx, change, &t, old)
		} else {
			change.Commit, t.Grants = append(change.Commit, b.createSQL(t)), nil
		}
		if err != nil {
			return err
		}
		change.Commit = append(change.Commit, t.Rows.insertSQL(b.relation(t.Name), source(i)))
		built[t.Name] = t
	}
	p.Live, p.Next, p.Refreshing, b.replacing = *next, nil, false, true
	p.Live.Tables = nil
	for _, t := range b.wanted {
		p.Live.Tables = append(p.Live.Tables, built[t.Name])
	}
	return nil
}
