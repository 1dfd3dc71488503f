package duck

import (
	"slices"

	"github.com/cupel-dev/cupel/shared/local/super"
)

// pathFunction scans a value for the paths that its second argument lists.
func pathFunction[R datum](result func(found []string) (R, error)) *function {
	return byChunk(func(*cleanup) func(*args) (R, error) {
		var spec string
		var paths *super.Paths
		return func(a *args) (R, error) {
			if wanted := a.text(1); paths == nil || wanted != spec {
				spec, paths = wanted, super.NewPaths(wanted)
			}
			return result(paths.Find(a.text(0)))
		}
	}, typeOf[string](), typeOf[string]())
}

func findPath() *function {
	return pathFunction(func(found []string) (string, error) { return present(found[0], nil) })
}

// findPaths is volatile only so that DuckDB never copies the call into a
// filter, where it would run once for each use of each path.
func findPaths() *function {
	f := pathFunction(func(found []string) ([]string, error) { return found, nil })
	f.config.Volatile = true
	return f
}

// lister defines a function that lists parts of a value, and gives NULL if there are none.
func lister(appendParts func(parts []string, value string) []string) *function {
	return byChunk(func(*cleanup) func(*args) ([]string, error) {
		var parts []string
		return func(a *args) ([]string, error) {
			if parts = appendParts(parts[:0], a.text(0)); len(parts) == 0 {
				return nil, errNull
			}
			return parts, nil
		}
	}, typeOf[string]())
}

func appendElements(parts []string, array string) []string {
	return slices.AppendSeq(parts, super.Elements(array))
}

// appendMembers gives each member as an array of its key and value.
func appendMembers(parts []string, object string) []string {
	for key, value := range super.Members(object) {
		parts = append(parts, super.Array([]string{key, value}))
	}
	return parts
}
