package load

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/cupel-dev/cupel/shared/warehouse"
)

// refusedData matches the error of a COPY that read its files and refused what they hold.
var refusedData = regexp.MustCompile(`(?i)load into table .* failed`)

// salvage finds what COPY cannot load, quarantines it, and prepares the rest in
// its place. It reports whether it found anything new. The ways of finding it
// go from the cheapest to the one that needs nothing but COPY's verdict.
func (l *load) salvage(ctx context.Context, failed *warehouse.Error) (bool, error) {
	objects := objectsOf(l.files)
	// Redshift has many words for a file that it cannot unzip, so any failure
	// is reason to look for those. A line is blamed only if Redshift blamed data.
	blamed := refusedData.MatchString(failed.Message)
	if found, err := l.sift(ctx, objects, blamed); found || err != nil || !blamed {
		return found && err == nil, err
	}
	if found, err := l.consult(ctx, objects); found || err != nil {
		return found && err == nil, err
	}
	found, err := l.search(ctx, objects)
	return found && err == nil, err
}

// sift repairs the files that are damaged or misnamed, and those with lines that
// are not JSON, which can throw Redshift's parser off the lines after them.
func (l *load) sift(ctx context.Context, objects []object, lines bool) (found bool, err error) {
	for _, o := range objects {
		if l.repairs[o.identity()] != nil {
			continue
		}
		text, err := l.read(ctx, o)
		if err != nil {
			return found, err
		}
		if malformed := text.malformed(); text.unreadable || lines && len(malformed) > 0 {
			if err := l.repair(ctx, o, text, malformed); err != nil {
				return found, err
			}
			found = true
		}
	}
	return found, nil
}

// consult has COPY try every line, and repairs the files by Redshift's own account of its refusals.
func (l *load) consult(ctx context.Context, objects []object) (found bool, err error) {
	if _, err := l.probe(ctx, l.sources(objects), " maxerror 100000"); err != nil {
		return false, err
	}
	byURL := map[string]object{}
	for _, o := range objects {
		for _, key := range l.sources([]object{o}) {
			byURL[l.conn.Lake.URL(key)] = o
		}
	}
	account, err := l.conn.Warehouse.Query(ctx, loadErrorsSQL(slices.Sorted(maps.Keys(byURL))))
	if _, refused := errors.AsType[*warehouse.Error](err); refused {
		return false, nil
	} else if err != nil {
		return false, err
	}
	reasons := map[object]map[int]string{}
	for _, row := range account.Rows {
		o, reason := byURL[row.Text(0)], row.Text(3)
		if column := row.Text(2); column != "" {
			reason = column + ": " + reason
		}
		if reasons[o] == nil {
			reasons[o] = map[int]string{}
		}
		reasons[o][l.repairs[o.identity()].original(int(row.Int(1))-1)] = reason
	}
	for o, refused := range reasons {
		confirmed, err := l.confirm(ctx, o, refused)
		if err != nil {
			return found, err
		}
		found = found || confirmed
	}
	return found, nil
}

// confirm repairs a file if COPY does refuse the lines that Redshift named. The
// account goes by file name, so it may be of an earlier file.
func (l *load) confirm(ctx context.Context, o object, refused map[int]string) (bool, error) {
	text, err := l.read(ctx, o)
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(refused, func(line int, _ string) bool { return line < 0 || line >= len(text.lines) })
	if len(refused) == 0 {
		return false, nil
	}
	key, err := l.putLines(ctx, text, slices.Sorted(maps.Keys(refused)))
	if err != nil {
		return false, err
	}
	sql, err := l.copySQL(ctx, []string{key}, " maxerror 100000")
	if err != nil {
		return false, err
	}
	loaded, err := l.conn.Warehouse.Query(ctx, append(sql, "select count(*) from "+Arriving.String())...)
	switch {
	case err != nil && refusal(err) == "":
		return false, err
	case err == nil && loaded.Rows[0].Int(0) > 0:
		return false, nil
	}
	return true, l.repair(ctx, o, text, refused)
}

// search finds the refused lines by halving: first the files, then their lines.
func (l *load) search(ctx context.Context, objects []object) (found bool, err error) {
	files, err := halve(objects, func(some []object) (string, error) { return l.probe(ctx, l.sources(some), "") })
	if err != nil {
		return false, err
	}
	for o := range files {
		text, err := l.read(ctx, o)
		if err != nil {
			return found, err
		}
		refused, err := halve(text.except(l.repairs[o.identity()].reasons()), func(lines []int) (string, error) {
			key, err := l.putLines(ctx, text, lines)
			if err != nil {
				return "", err
			}
			return l.probe(ctx, []string{key}, "")
		})
		if err != nil {
			return found, err
		}
		// If no line is at fault, the file's form was, and writing it afresh mends that.
		if len(refused) > 0 || l.repairs[o.identity()] == nil {
			if err := l.repair(ctx, o, text, refused); err != nil {
				return found, err
			}
			found = true
		}
	}
	return found, nil
}

// halve returns the items for which try gives a reason when they stand alone.
func halve[T comparable](items []T, try func([]T) (reason string, err error)) (map[T]string, error) {
	refused := map[T]string{}
	for pending := [][]T{items}; len(pending) > 0; pending = pending[1:] {
		some := pending[0]
		if len(some) == 0 {
			continue
		}
		switch reason, err := try(some); {
		case err != nil:
			return nil, err
		case reason == "":
		case len(some) == 1:
			refused[some[0]] = reason
		default:
			pending = append(pending, some[:len(some)/2], some[len(some)/2:])
		}
	}
	return refused, nil
}

// probe has COPY read keys into a temporary table, and returns its reason if it refuses their data.
func (l *load) probe(ctx context.Context, keys []string, options string) (reason string, err error) {
	sql, err := l.copySQL(ctx, keys, options)
	if err != nil {
		return "", err
	}
	err = l.conn.Warehouse.Exec(ctx, sql...)
	if reason := refusal(err); reason != "" {
		return reason, nil
	}
	return "", err
}

// refusal returns Redshift's words if err is COPY refusing data.
func refusal(err error) string {
	if failed, ok := errors.AsType[*warehouse.Error](err); ok && refusedData.MatchString(failed.Message) {
		return failed.Message
	}
	return ""
}
