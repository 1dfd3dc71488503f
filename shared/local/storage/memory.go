package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/cupel-dev/cupel/shared/local/catalog"
)

func firstMemoryLimit() string {
	return cmp.Or(os.Getenv("CUPEL_LOCAL_MEMORY"), fmt.Sprint(max(384, 192*Cores), "MiB"))
}

// ErrLimitLifted fails a statement that could not spill enough. It may succeed if it is run again.
var ErrLimitLifted = errors.New("the statement needed more memory than the local warehouse had allowed itself, and now it has more: run the transaction again")

// memory is the state of DuckDB's memory limit.
type memory struct {
	pooled sync.Once
	// ballast is never touched. It makes Go's heap seem larger, which is then collected less often.
	ballast []byte

	mu sync.Mutex
	// lifted is set once DuckDB has its usual share of the machine's memory.
	lifted bool
	// running counts the statements under way.
	running int
	// frugal is the connection for which the limit is lowered, if it is, and usual what it was.
	frugal *Conn
	usual  int64

	// DuckDB marks deleted rows in memory that it cannot spill, and a DELETE that
	// runs out of it leaves rows locked until the database is opened again.
	// rows holds the sizes of the tables that may have marks, and total is their sum.
	rows map[catalog.ID]int64
	// allowed is the total for which there is room.
	total, allowed int64
}

const (
	// markBytes is the most that a row of such a table needs. The usual limit leaves as much again for the statement.
	markBytes = 8
	// undoBytes is twice what a transaction holds for each row that it deletes.
	undoBytes = 4
	// markStep rows pass between one raising of the limit and the next.
	markStep = 100_000
	// scanBytes for each core hold the blocks that a DELETE is reading, apart from long values.
	scanBytes    = 4 << 20
	ballastBytes = 24 << 20
	// poolBytes are for each core. Idle blocks are held on top of the limit, so with more, long work would outgrow it.
	poolBytes = 32 << 20

	limitSQL = "parse_formatted_bytes(current_setting('memory_limit'))::bigint"
)

func (db *DB) setLimit(sql string) error {
	_, err := db.pool.ExecContext(context.Background(), "set global memory_limit = "+sql)
	return err
}

// LiftLimit allows DuckDB its usual share of the machine's memory, until the database is closed.
func (db *DB) LiftLimit() error {
	m := &db.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := db.setLimit("'80%'"); err != nil {
		return err
	}
	m.lifted, m.frugal = true, nil
	return nil
}

// IsLifted reports whether the limit has been lifted.
func (db *DB) IsLifted() bool {
	db.memory.mu.Lock()
	defer db.memory.mu.Unlock()
	return db.memory.lifted
}

// PoolBlocks makes DuckDB keep some of the blocks that it frees, for its next ones, which saves large
// work a fifth of its page faults. It would cost a small command some tens of megabytes.
func (db *DB) PoolBlocks() {
	// If this fails, statements are only slower.
	db.memory.pooled.Do(func() {
		db.memory.ballast = make([]byte, ballastBytes)
		_, _ = db.pool.ExecContext(context.Background(), fmt.Sprintf("set global block_allocator_memory = '%dB'", poolBytes*Cores))
	})
}

// MakeRoomForDeletes raises the memory limit, if need be, for a table that has or may get deleted rows.
func (db *DB) MakeRoomForDeletes(table catalog.ID, rows int64) error {
	m := &db.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rows == nil {
		m.rows = map[catalog.ID]int64{}
	}
	m.total, m.rows[table] = m.total+rows-m.rows[table], rows
	if m.total < m.allowed+markStep {
		return nil
	}
	err := errors.Join(db.restoreLimit(), db.setLimit(fmt.Sprintf("greatest(%s, %d) || 'B'", limitSQL, 2*m.total*markBytes)))
	if err == nil {
		m.allowed = m.total
	}
	return err
}

// SpareMemory is for a DELETE that is about to search a large table for a few
// rows, and reads at most rowBytes of each. DuckDB keeps every block that it
// reads until it meets its limit, and fresh memory costs several times what the
// reading does. So if nothing else is running, the limit is lowered until the
// connection has run one statement, or another starts one.
func (c *Conn) SpareMemory(ctx context.Context, table catalog.ID, rowBytes int) error {
	db, m := c.db, &c.db.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running > 0 || m.lifted || m.frugal != nil {
		return nil
	}
	var used, cached int64
	err := db.pool.QueryRowContext(ctx, "select sum(memory_usage_bytes)::bigint, (sum(memory_usage_bytes) filter (tag = 'BASE_TABLE'))::bigint, "+
		limitSQL+" from duckdb_memory()").Scan(&used, &cached, &m.usual)
	if err != nil {
		return err
	}
	scan := int64(scanBytes+rowBytes*duckdb.GetDataChunkCapacity()) * int64(Cores)
	lower := max(used, used-cached+m.total*markBytes+m.rows[table]*undoBytes+scan)
	if lower >= m.usual {
		return nil
	}
	m.frugal = c
	return db.setLimit(fmt.Sprintf("'%dB'", lower))
}

func (db *DB) restoreLimit() error {
	m := &db.memory
	if m.frugal == nil {
		return nil
	}
	m.frugal = nil
	return db.setLimit(fmt.Sprintf("'%dB'", m.usual))
}

// starting counts a statement in, and reports whether the limit can still be lifted for it.
func (c *Conn) starting() (limited bool) {
	m := &c.db.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running++; m.frugal != c {
		_ = c.db.restoreLimit() // A statement that lacks memory for want of this has the limit lifted.
	}
	return !m.lifted
}

func (c *Conn) ended() {
	m := &c.db.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running--
	_ = c.db.restoreLimit()
}
