// Package simulation drives the real runner through seeded schedules of faults,
// and checks the promises after each: nothing is lost or loaded twice, the
// tables are those of a clean full refresh, and no reader saw a partial one.
//
//	go test ./e2e/simulation -timeout 0 -schedules 10000 -seed 1
package simulation

import (
	"flag"
	"fmt"
	"regexp"
	"runtime"
	"testing"

	"golang.org/x/sync/errgroup"
)

// schedulesPerWorld is how many schedules share a warehouse, and so a history.
const schedulesPerWorld = 20

var (
	schedules = flag.Int("schedules", 60, "how many schedules to run")
	seed      = flag.Uint64("seed", 1, "the first world's seed")
)

func TestFaults(t *testing.T) {
	// Parallel subtests would each keep their warehouse in memory until the last had ended.
	var worlds errgroup.Group
	worlds.SetLimit(runtime.NumCPU())
	for i := 0; i*schedulesPerWorld < *schedules; i++ {
		seed := *seed + uint64(i)
		worlds.Go(func() error {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
				if err := newWorld(t, seed).live(); err != nil {
					t.Error(err)
				}
			})
			return nil
		})
	}
	_ = worlds.Wait()
}

// Without the ledger's check, a file whose load was not seen to commit is loaded again.
func TestTheSimulationFindsARemovedGuard(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		w := newWorld(t, seed)
		w.sabotage = func(request []byte) []byte {
			return regexp.MustCompile(`b\.load_id (<|\\u003c) \d+`).ReplaceAll(request, []byte("false"))
		}
		if err := w.live(); err != nil {
			if !regexp.MustCompile(`bronze`).MatchString(err.Error()) {
				t.Errorf("it found something else: %v", err)
			}
			return
		}
	}
	t.Error("no schedule noticed")
}
