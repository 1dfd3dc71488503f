// Package silver keeps a stream's typed tables in step with its bronze table.
//
// A versions table holds each key's winning record, tombstones included. New
// loads are ranked against it, and the keys with a new winner are replaced in
// every table, all in one transaction. The ranking depends only on the records,
// so the tables come out the same in whatever order and batches they arrive.
package silver

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cupel-dev/cupel/shared/artifact"
	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/load"
	"github.com/cupel-dev/cupel/shared/redshift"
	"github.com/cupel-dev/cupel/shared/state"
	"github.com/cupel-dev/cupel/shared/target"
)

const (
	// Redshift is at its best with few, large steps. The local warehouse must fit one in memory.
	stepRows      = 20_000_000
	localStepRows = 1_250_000
	// maxRebuildTurn bounds how long a run with a deadline keeps its models waiting on a rebuild.
	maxRebuildTurn = 3 * time.Minute
)

// Options configures a build.
type Options struct {
	// FullRefresh rebuilds every table from bronze, once in the store's run.
	FullRefresh bool
	// Rebuild starts the rebuilds that rebuild: manual holds back.
	Rebuild bool
	// StepRows is about how many bronze rows one transaction takes. The default suits the warehouse.
	StepRows int64
}

// Relation returns where a silver table lies.
func Relation(conn *target.Conn, table string) redshift.Relation {
	return redshift.Relation{Schema: conn.Schemas.Silver, Name: table}.Folded()
}

// Versions returns the name under which the store keeps the state of all a
// stream's silver tables. No table has that name: the versions can hold whole
// records, so they lie beside its guard, out of reach of grants on the silver schema.
func Versions(conn *target.Conn, stream string) redshift.Relation {
	return Relation(conn, stream).Suffixed("$versions")
}

// shadow returns the table in which a rebuild collects what a private table will hold.
func shadow(private redshift.Relation) redshift.Relation { return private.Suffixed("$next") }

// Build brings a stream's silver tables up to date with bronze and with their
// declarations. It returns a response for each, and whether any rows changed.
// With nothing to do it sends no SQL.
//
// Under a deadline, a large rebuild takes a turn and leaves the rest to later
// runs, while the old tables keep updating.
func Build(ctx context.Context, conn *target.Conn, store *state.Store, stream *config.Stream, options Options) (map[string]artifact.Response, bool, error) {
	if len(stream.Silver) == 0 {
		return nil, false, nil
	}
	b, err := newBuilder(ctx, conn, store, stream, options)
	if err != nil {
		return nil, false, err
	}
	err = b.run(ctx)
	b.tally.finish(b.wanted)
	return b.tally, b.changed, err
}

// Input says how a dependant sees one of a stream's tables. It sends no SQL, and is empty if S3 is not sure.
func Input(ctx context.Context, conn *target.Conn, store *state.Store, stream *config.Stream, table string) (state.Input, error) {
	record, sure, err := store.Peek(ctx, Versions(conn, stream.Name))
	if err != nil || !sure {
		return state.Input{}, err
	}
	p, err := state.DetailOf[progress](record)
	t := find(p.Live.Tables, table)
	if err != nil || t == nil {
		return state.Input{}, err
	}
	revision := state.Hash(t.Built, strconv.FormatInt(p.Live.Through, 10), strconv.FormatInt(p.Edits, 10))
	return state.Input{Revision: revision, Shape: t.Built}, nil
}

type builder struct {
	conn                   *target.Conn
	store                  *state.Store
	stream                 *config.Stream
	options                Options
	wanted                 []table
	node, bronze, versions redshift.Relation

	// at is how far bronze had got when the builder last looked, and look says to look again.
	at   load.Position
	look bool
	// turnEnds, if set, is when a rebuild stops taking steps, once it has stepped.
	turnEnds time.Time
	stepped  bool
	// verify makes the next plan check the tables against the catalog.
	verify bool
	// replacing is set if the last plan ends a rebuild, and replaced once one has
	// been committed. One is enough, or two runs with different declarations
	// would undo each other's for ever.
	replacing, replaced bool

	tally   tally
	changed bool
}

func newBuilder(ctx context.Context, conn *target.Conn, store *state.Store, stream *config.Stream, options Options) (*builder, error) {
	wanted, err := declared(stream)
	if err != nil {
		return nil, err
	}
	if options.StepRows == 0 {
		if options.StepRows = stepRows; conn.IsLocal() {
			options.StepRows = localStepRows
		}
	}
	b := &builder{
		conn: conn, store: store, stream: stream, options: options, wanted: wanted,
		bronze: load.Bronze(conn, stream.Name), node: Versions(conn, stream.Name), look: true, tally: tally{},
	}
	b.versions = store.Guard(b.node).Suffixed("$rows")
	if deadline, ok := ctx.Deadline(); ok {
		b.turnEnds = time.Now().Add(min(maxRebuildTurn, time.Until(deadline)/2))
	}
	return b, nil
}

// run commits one change after another until there is none to make.
func (b *builder) run(ctx context.Context) error {
	for {
		outcome, err := b.store.Update(ctx, b.node, b.plan)
		if outcome.Changed {
			b.changed = b.changed || outcome.Record.Run == b.store.Run()
			b.replaced, b.options.FullRefresh = b.replaced || b.replacing, false
		}
		// Someone else may have dropped a table, or changed its columns.
		if !b.verify && (state.IsAbsent(err) || state.LacksColumn(err)) {
			b.verify = true
			continue
		}
		if err != nil || !outcome.Changed {
			return err
		}
	}
}

// plan is the state.Step that picks the next change.
func (b *builder) plan(ctx context.Context, current state.Current) (*state.Change, error) {
	b.replacing = false
	p, err := b.survey(ctx, current)
	if err != nil {
		return nil, err
	}
	if b.at.Epoch == "" {
		return nil, fmt.Errorf("%s does not exist yet: build it first, with: cupel build --select source:bronze.%s", b.bronze.Label(), b.stream.Name)
	}
	stale, serving := b.stale(p), b.serving(p)
	allowed := len(stale) > 0 && !b.replaced && b.mayRebuild(p, stale)
	// Tables that are all about to be replaced at once need not catch up first.
	superseded := allowed && p.Next == nil && len(stale) == len(b.wanted)
	switch {
	case serving && p.Live.Through < b.goal(p) && !superseded:
		return b.advance(ctx, p)
	case p.Next != nil && !b.replaced && !b.continues(p, stale):
		return b.abandon(p), nil
	case allowed && (!serving || !b.turnIsOver()):
		return b.rebuild(ctx, p, stale)
	}
	change, err := b.settle(ctx, p, stale)
	if change != nil || err != nil {
		return change, err
	}
	if doubted(current) {
		// The tables have been checked, and the next run need not do it again.
		change = b.change(p)
		change.SameRows = true
		return change, nil
	}
	b.warnOfStale(p, stale, allowed)
	return nil, nil
}

// doubted reports whether the store had to ask the warehouse for the record. It
// then finds no table under the name, and leaves the checking to the builder.
func doubted(current state.Current) bool { return current.Version > 0 && current.Fingerprint == "" }

// survey returns the stream's progress, less the tables that are gone or no longer declared.
func (b *builder) survey(ctx context.Context, current state.Current) (*progress, error) {
	p, err := state.DetailOf[progress](current.Record)
	if err != nil {
		return nil, err
	}
	// Another run may have built from a bronze table that this one has not seen.
	if b.look || p.Live.Epoch != b.at.Epoch || p.Next != nil && p.Next.Epoch != b.at.Epoch {
		record, err := b.store.Read(ctx, b.bronze)
		if err != nil {
			return nil, err
		}
		if b.at, err = load.PositionOf(record); err != nil {
			return nil, err
		}
		b.look = false
	}
	p.Live.Tables = slices.DeleteFunc(p.Live.Tables, func(t table) bool { return find(b.wanted, t.Name) == nil })
	if b.options.FullRefresh && p.Refresh != b.store.Run() {
		p.Refresh, p.Refreshing = b.store.Run(), true
	}
	if b.verify || doubted(current) {
		err = b.forgetMissing(ctx, &p)
	}
	return &p, err
}

// stale returns the tables that must be built from all of bronze.
func (b *builder) stale(p *progress) []table {
	return slices.DeleteFunc(slices.Clone(b.wanted), func(t table) bool {
		live := find(p.Live.Tables, t.Name)
		return b.serving(p) && !p.Refreshing && live != nil && live.Rows.same(t.Rows)
	})
}

// serving reports whether there are tables that new loads can be applied to.
func (b *builder) serving(p *progress) bool {
	return len(p.Live.Tables) > 0 && p.Live.Epoch == b.at.Epoch
}

func (b *builder) mayRebuild(p *progress, stale []table) bool {
	return b.stream.Rebuild != config.RebuildManual || b.options.Rebuild || p.Refreshing || !b.serving(p) || b.continues(p, stale)
}

// goal is the load that every generation is to reach.
func (b *builder) goal(p *progress) int64 {
	goal := b.at.LoadID
	for _, g := range []*generation{&p.Live, p.Next} {
		if g != nil && g.Epoch == b.at.Epoch {
			goal = max(goal, g.Through)
		}
	}
	return goal
}

func (b *builder) turnIsOver() bool {
	return b.stepped && !b.turnEnds.IsZero() && time.Now().After(b.turnEnds)
}

func (b *builder) warnOfStale(p *progress, stale []table, allowed bool) {
	for _, t := range stale {
		warning := "its declaration has changed, and it waits to be rebuilt. Run: cupel rebuild " + b.stream.Name
		if allowed && p.Next != nil {
			warning = fmt.Sprintf("it is being rebuilt, and has reached load %d of %d; the next run goes on", p.Next.Through, b.goal(p))
		}
		b.tally.warn(t.Name, warning)
	}
}

// change returns a change that stores p.
func (b *builder) change(p *progress) *state.Change {
	return &state.Change{Record: state.Record{Fingerprint: "silver-1"}, Detail: p}
}

func (b *builder) relation(table string) redshift.Relation { return Relation(b.conn, table) }
