package engine

import (
	"github.com/cupel-dev/cupel/shared/local/catalog"
	"github.com/cupel-dev/cupel/shared/local/compile"
	"github.com/cupel-dev/cupel/shared/local/super"
	"github.com/cupel-dev/cupel/shared/redshift"
	"github.com/cupel-dev/cupel/shared/redshift/syntax"
)

const veryLargeRows = 20 * largeRows

// spareMemory lowers the memory limit for a DELETE from a very large table that
// reads only small ones besides, since what that needs is known.
func (b *binding) spareMemory(plan *compile.Plan, target *catalog.Object) error {
	if _, deletes := b.statement.(*syntax.Delete); !deletes || b.db.stateOf(target.ID).usage.Stored < veryLargeRows {
		return nil
	}
	others, rowBytes := b.tx.written, 0
	for relation, found := range b.found {
		if relation != plan.Target || found.again {
			others += b.db.stateOf(found.object.ID).usage.Stored
		}
	}
	if others >= largeRows {
		return nil
	}
	for _, read := range plan.Reads {
		for _, name := range read.Columns {
			if read.Relation == plan.Target {
				rowBytes += mostBytes(target.Column(name).Type)
			}
		}
	}
	return b.conn.SpareMemory(b.ctx, target.ID, rowBytes)
}

// mostBytes bounds what a scan holds for one value. A short one costs its share of a pinned block.
func mostBytes(t redshift.Type) int {
	const shareOfBlock = 256
	if t.Kind == redshift.Super {
		return super.MaxBytes
	}
	return max(t.Length, shareOfBlock)
}
