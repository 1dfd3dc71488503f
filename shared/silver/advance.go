package silver

import (
	"context"
	"fmt"

	"github.com/cupel-dev/cupel/shared/state"
	"github.com/cupel-dev/cupel/shared/warehouse"
)

// sweepLoads pass between sweeps of a versions table, while they come one at a time. A sweep scans all of it.
const sweepLoads = 32

// advance plans applying new loads to the live tables.
func (b *builder) advance(ctx context.Context, p *progress) (*state.Change, error) {
	next, err := b.nextPass(ctx, &p.Live, b.goal(p))
	if err != nil {
		return nil, err
	}
	change := b.change(p)
	change.Commit = next.stagesSQL(p.Live.Tables)
	b.count(change, next, p.Live.Tables, true)
	change.Commit = append(change.Commit, next.mergeSQL(p.Live.Tables, b.relation)...)
	p.Live.apply(next)
	return change, nil
}

// nextPass returns as much of the way from a generation to goal as one transaction should take.
func (b *builder) nextPass(ctx context.Context, g *generation, goal int64) (pass, error) {
	next := pass{stream: b.stream, bronze: b.bronze, versions: b.versions, after: g.Through, through: goal, lanes: g.Lanes}
	// A single load is capped already. With lanes, a version holds a record, and must not linger.
	if goal-g.Through <= 1 {
		if g.Lanes || g.unsweptAt(goal) >= sweepLoads {
			next.sweeps = g.unsweptAt(goal)
		}
		return next, nil
	}
	found, err := b.conn.Warehouse.Query(ctx, fmt.Sprintf(`select min(load_id), max(case when total <= %d then load_id end), max(load_id)
from (
  select load_id, sum(records) over (order by load_id rows unbounded preceding) as total
  from (select load_id, count(*) as records from %s where %s group by load_id) loads
) totals`, b.options.StepRows, b.bronze, next.condition()))
	if err != nil {
		return next, err
	}
	if row := found.Rows[0]; max(row.Int(0), row.Int(1)) < row.Int(2) {
		next.through = max(row.Int(0), row.Int(1))
	}
	next.sweeps = g.unsweptAt(next.through)
	return next, nil
}

// unsweptAt returns how many loads will not have been swept once the generation has got through another.
func (g *generation) unsweptAt(through int64) int64 { return g.Unswept + through - g.Through }

// apply notes that a pass has been made.
func (g *generation) apply(made pass) {
	if g.Unswept = g.unsweptAt(made.through); made.sweeps > 0 || made.after == 0 {
		g.Unswept = 0
	}
	g.Through = made.through
}

// count adds to change, whose statements have staged the tables, the counting of what they hold.
func (b *builder) count(change *state.Change, staged pass, tables []table, whole bool) {
	index := len(change.Commit)
	change.Commit = append(change.Commit, staged.tallySQL(tables, whole))
	change.Committed = func(ctx context.Context, done *warehouse.Done) error {
		counts, err := done.Table(ctx, index)
		if err != nil {
			return err
		}
		if staged.after == 0 {
			for _, t := range tables {
				b.tally.restart(t.Name)
			}
		}
		b.tally.add(tables, counts)
		return nil
	}
}
