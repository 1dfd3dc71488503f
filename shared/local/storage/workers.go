package storage

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// Cores is how many the process may use.
var Cores = runtime.GOMAXPROCS(0)

// spareProcessor leaves Go's scheduler one processor more than there are cores.
// With none idle it takes one from every thread that stays in DuckDB for 20 µs,
// and watching for that costs large statements a tenth of their time.
var spareProcessor = sync.OnceFunc(func() { runtime.GOMAXPROCS(Cores + 1) })

// Waking DuckDB's worker threads costs a small statement half as much again as
// running it. So there are none, and each statement runs on its caller's
// thread, except while large ones are about.
type workers struct {
	mu      sync.Mutex
	holders int
	running bool
	linger  *time.Timer
	// stopWriting is set while there are holders.
	stopWriting func()
}

const workersLinger = time.Second

// HoldWorkers makes statements use every core, until a little after ReleaseWorkers.
func (db *DB) HoldWorkers() {
	db.workers.mu.Lock()
	defer db.workers.mu.Unlock()
	if db.workers.holders++; db.workers.holders == 1 {
		db.workers.stopWriting = db.writeBack()
	}
	db.adjustWorkers()
}

// ReleaseWorkers undoes one HoldWorkers.
func (db *DB) ReleaseWorkers() {
	w := &db.workers
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.holders--; w.holders == 0 {
		w.stopWriting()
	}
	if w.linger != nil {
		w.linger.Stop()
	}
	w.linger = time.AfterFunc(workersLinger, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		db.adjustWorkers()
	})
}

func (db *DB) adjustWorkers() {
	wanted := db.workers.holders > 0
	if wanted == db.workers.running {
		return
	}
	threads := 1
	if wanted {
		threads = Cores
	}
	// If this fails, as it does once the database is closed, statements are only slower.
	_, _ = db.pool.ExecContext(context.Background(), fmt.Sprint("set threads = ", threads))
	db.workers.running = wanted
}
