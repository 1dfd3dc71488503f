package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/google/go-cmp/cmp"

	"github.com/cupel-dev/cupel/internal/targettest"
	"github.com/cupel-dev/cupel/internal/testkit"
	"github.com/cupel-dev/cupel/shared/config"
	"github.com/cupel-dev/cupel/shared/inbox"
	"github.com/cupel-dev/cupel/shared/lake"
	"github.com/cupel-dev/cupel/shared/local/localtest"
	"github.com/cupel-dev/cupel/shared/runner"
	"github.com/cupel-dev/cupel/shared/state"
	"github.com/cupel-dev/cupel/shared/target"
)

// mostMoments is a little over twice the calls of a run.
const mostMoments = 170

// world is a warehouse, a lake and a deployed project, and what they should hold.
type world struct {
	*testing.T
	random *rand.Rand
	server *localtest.Server
	conn   *target.Conn
	model  model
	// tagged holds for all of its releases.
	tagged bool
	// sabotage, if set, changes each request to the Data API.
	sabotage func([]byte) []byte

	release release
	dir     string
	files   int
	// story is what the schedule has done, for a failure to tell.
	story []string

	// troubled is set while statements may lose to others, and built once there are tables to read.
	troubled, built atomic.Bool
	readers         sync.WaitGroup
	misread         atomic.Pointer[error]
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), tagged: seed%2 == 1}
	w.server, w.conn = targettest.Start(t)
	var statements atomic.Uint64
	w.server.OnStatement(func(_ context.Context, sql string) error {
		if !w.troubled.Load() || !strings.HasPrefix(sql, "insert") && !strings.HasPrefix(sql, "update") {
			return nil
		}
		switch draw := rand.New(rand.NewPCG(seed, statements.Add(1))).IntN(40); {
		case draw == 0:
			return localtest.ErrSerializable
		case draw <= 4 && w.built.Load():
			w.read(sql)
		}
		return nil
	})
	w.deploy()
	return w
}

// read queries the tables that a writer is part-way through. It waits for the
// answer only briefly, since a change of columns may make a reader wait.
func (w *world) read(writer string) {
	answered := make(chan struct{})
	w.readers.Go(func() {
		defer close(answered)
		for _, sql := range readersSQL(w.tagged) {
			if rows, err := w.server.Try("", sql); err != nil || rows[0] != "1" {
				w.misread.Store(new(fmt.Errorf("before %.80q, %q gave %q: %w", writer, sql, rows, err)))
			}
		}
	})
	select {
	case <-answered:
	case <-time.After(50 * time.Millisecond):
	}
}

// live runs the world's schedules, and returns the first broken promise.
func (w *world) live() error {
	for i := range schedulesPerWorld {
		w.story = nil
		w.troubled.Store(true)
		for range 1 + w.random.IntN(2) {
			w.trouble()
		}
		w.troubled.Store(false)
		if err := w.settle("one"); err != nil {
			return fmt.Errorf("schedule %d, after %q: %w", i, w.story, err)
		}
		w.built.Store(true)
	}
	return w.settle("whole")
}

func (w *world) deploy() {
	w.release = release{factor: 1 + w.random.IntN(2), wide: w.random.IntN(2) == 0, tagged: w.tagged}
	w.dir = testkit.Dir(w, w.release.files())
	w.story = append(w.story, fmt.Sprintf("deploy %+v", w.release))
}

// trouble delivers a file, and invokes a job, or two at once, under faults.
func (w *world) trouble() {
	w.files++
	w.server.Put(fmt.Sprint(lake.Inbox("items"), w.random.IntN(10), "-", w.files), w.model.file(w.random))
	var invocations sync.WaitGroup
	for range 1 + w.random.IntN(4)/3 {
		job, dir := []string{"one", "one", "two"}[w.random.IntN(3)], w.dir
		skew := time.Duration(w.random.IntN(7)-3) * time.Hour
		faults := &network{
			random: rand.New(rand.NewPCG(w.random.Uint64(), 0)), moments: 1 + w.random.IntN(mostMoments),
			killed: w.random.IntN(4) > 0, flaky: []float64{0, 0, 0.03}[w.random.IntN(3)],
		}
		w.story = append(w.story, fmt.Sprintf("%s ends at %d, killed: %t", job, faults.moments, faults.killed))
		invocations.Go(func() { _, _ = w.invoke(dir, job, faults, skew) }) // What it left undone is for settle.
		if w.random.IntN(12) == 0 {
			w.deploy()
		}
	}
	invocations.Wait()
	if w.random.IntN(10) == 0 {
		w.story = append(w.story, "lose state")
		for object := range w.conn.Lake.List(w.Context(), lake.StatePrefix) {
			w.must(w.conn.Lake.Delete(w.Context(), object.Key))
		}
	}
}

func (w *world) invoke(dir, job string, faults *network, skew time.Duration) (runner.Turn, error) {
	// An invocation takes the job from any other, as it would once that missed its heartbeats.
	_, err := state.EditJob(w.Context(), w.conn.Lake, job, func(job *state.Job) error { job.Holder = ""; return nil })
	w.must(err)
	cupel, err := config.Load(dir)
	w.must(err)
	life := lifetime{context.Background(), make(chan struct{})}
	cfg := w.server.Config
	faults.next, faults.end, faults.rewrite = cfg.HTTPClient, func() { close(life.over) }, w.sabotage
	cfg.HTTPClient, cfg.RetryMaxAttempts = faults, 0
	cfg.Retryer = func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) }
	conn := target.New(cfg, w.conn.Target)
	conn.Now = func() time.Time { return time.Now().Add(skew) }
	jobs := runner.Jobs{Dir: dir, Cupel: cupel, Conn: conn, Observer: func(string, string) runner.Observer {
		return runner.Logger{To: slog.New(slog.DiscardHandler)}
	}}
	turns, err := jobs.Handle(life, runner.Event{Job: job})
	return turns[0], err
}

// settle lets a job run undisturbed, and checks the promises.
func (w *world) settle(job string) error {
	// The first turn may only finish a run that began before the last file came.
	for resumed := true; resumed; {
		before, err := state.ReadJob(w.Context(), w.conn.Lake, job)
		w.must(err)
		turn, err := w.invoke(w.dir, job, &network{random: rand.New(rand.NewPCG(0, 0)), moments: math.MaxInt}, 0)
		if err != nil {
			return err
		}
		resumed = before.Run != nil
		for _, outcome := range turn.Report.Outcomes {
			if outcome.Err != nil {
				return fmt.Errorf("%s: %w", outcome.UniqueID, outcome.Err)
			}
			// A killed invocation's statement may still be running.
			resumed = resumed || outcome.Message != nil && *outcome.Message == state.ErrBusy.Error()
		}
	}
	if w.readers.Wait(); w.misread.Load() != nil {
		return *w.misread.Load()
	}
	if diff := cmp.Diff(w.model.rows(w.release), slices.Sorted(slices.Values(w.server.Query(rowsSQL(w.tagged))))); diff != "" {
		return errors.New(diff)
	}
	if got := w.quarantined(); got != w.model.refused {
		return fmt.Errorf("%d lines are in quarantine, and %d were bad", got, w.model.refused)
	}
	return nil
}

func (w *world) quarantined() (lines int) {
	for object, err := range w.conn.Lake.List(w.Context(), lake.QuarantinePrefix) {
		w.must(err)
		for _, err := range inbox.ReadQuarantine(w.Context(), w.conn.Lake, object.Key) {
			w.must(err)
			lines++
		}
	}
	return lines
}

func (w *world) must(err error) {
	if err != nil {
		w.Helper()
		w.Error(err)
	}
}
