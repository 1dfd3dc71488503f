package super

import (
	"strconv"
	"strings"

	"github.com/cupel-dev/cupel/shared/internal/scan"
)

// Paths finds several paths in one pass over a value. It is not safe for concurrent use.
type Paths struct {
	root  step
	found []string
}

// step is a node in the tree of paths.
type step struct {
	// label is a key in its quotes, or an index.
	label string
	next  []*step
	// slots holds the numbers of the paths that end here.
	slots []int
	// members are those of the last object here. The next one mostly has the same.
	members []member
}

type member struct {
	// opening is its key and colon.
	opening []byte
	next    *step
}

// NewPaths reads an array of paths, each an array of keys and indexes.
func NewPaths(spec string) *Paths {
	paths := &Paths{}
	for path := range Elements(spec) {
		at := &paths.root
		for label := range Elements(path) {
			next := at.child(label)
			if next == nil {
				next = &step{label: label}
				at.next = append(at.next, next)
			}
			at = next
		}
		at.slots, paths.found = append(at.slots, len(paths.found)), append(paths.found, "")
	}
	return paths
}

// Find returns the value at each path. The slice lasts until the next call.
func (p *Paths) Find(value string) []string {
	clear(p.found)
	p.root.find(value, 0, p.found, true)
	return p.found
}

func (s *step) child(label string) *step {
	for _, next := range s.next {
		if next.label == label {
			return next
		}
	}
	return nil
}

// find reads the value that starts at an offset, and returns the offset after it.
// If nothing after it is wanted, last lets it stop once it has all that is.
func (s *step) find(text string, at int, found []string, last bool) (end int) {
	last = last && s.slots == nil
	switch opener := scan.At(text, at); {
	case s.next != nil && (opener == '{' || opener == '['):
		end = s.findWithin(text, at, found, last)
	default:
		end = valueEnd(text, at)
	}
	for _, slot := range s.slots {
		found[slot] = text[at:end]
	}
	return end
}

func (s *step) findWithin(text string, at int, found []string, last bool) int {
	isObject, left := text[at] == '{', len(s.next)
	if scan.At(text, at+1)|0x20 == '}' {
		return at + len("{}")
	}
	for index := 0; at < len(text) && text[at]|0x20 != '}'; index++ {
		var next *step
		if at++; isObject {
			next, at = s.member(text, at, index)
		} else if left > 0 {
			next = s.child(strconv.Itoa(index))
		}
		if next == nil {
			at = valueEnd(text, at)
			continue
		}
		left--
		if at = next.find(text, at, found, last && left == 0); last && left == 0 {
			break
		}
	}
	return min(at+1, len(text))
}

// member reads the key of an object's member, and returns its step and where its value starts.
func (s *step) member(text string, at, index int) (*step, int) {
	if index == len(s.members) {
		s.members = append(s.members, member{})
	}
	m := &s.members[index]
	if len(m.opening) == 0 || !strings.HasPrefix(text[at:], scan.View(m.opening)) {
		colon := scan.String(text, at)
		if colon >= len(text) {
			return nil, len(text)
		}
		m.opening, m.next = append(m.opening[:0], text[at:colon+1]...), s.child(text[at:colon])
	}
	return m.next, at + len(m.opening)
}
