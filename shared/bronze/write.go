package bronze

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/cupel-dev/cupel/shared/internal/scan"
)

// writer writes a tree as canonical JSON.
type writer struct {
	tree
	hasher *Hasher
	// order is a stack of the children of the nodes being written.
	order []int32
	// byRank is where pushMembers sorts.
	byRank [scan.MaxNames]int32
}

// write appends the node at index at. A fault is left in w.fault.
func (w *writer) write(dst []byte, at int32, rules *rule) []byte {
	n := &w.nodes[at]
	if rules != nil && rules.hash && n.kind < arrayKind && n.text != "null" {
		return append(w.appendHash(append(dst, '"'), int(at)), '"')
	}
	if n.fault != 0 {
		w.fail(n.fault)
	}
	switch n.kind {
	case objectKind:
		return w.writeObject(dst, at, rules)
	case arrayKind, setKind:
		return w.writeArray(dst, at, rules)
	default:
		return append(dst, n.text...)
	}
}

// push puts a node's children on the stack, and returns them.
func (w *writer) push(parent int32) []int32 {
	base := len(w.order)
	for at, end := parent+1, w.nodes[parent].next; at < end; at = w.nodes[at].next {
		w.order = append(w.order, at)
	}
	return w.order[base:]
}

func (w *writer) writeObject(dst []byte, at int32, rules *rule) []byte {
	base := len(w.order)
	dst = append(dst, '{')
	for _, member := range w.pushMembers(at) {
		n := &w.nodes[member]
		var inner *rule
		if rules != nil {
			if inner = rules.inner[n.name]; inner != nil && inner.drop {
				continue
			}
		}
		if n.known.IsKnown() {
			dst = n.known.AppendOpening(dst)
		} else {
			dst = append(append(dst, n.name...), ':')
		}
		if inner == nil && n.kind < objectKind && n.fault == 0 {
			dst = append(dst, n.text...)
		} else {
			dst = w.write(dst, member, inner)
		}
		dst = append(dst, ',')
	}
	w.order = w.order[:base]
	return closeWith(dst, '}')
}

func (w *writer) writeArray(dst []byte, at int32, rules *rule) []byte {
	base := len(w.order)
	elements := w.push(at)
	if w.nodes[at].kind == setKind {
		slices.SortFunc(elements, func(a, b int32) int { return strings.Compare(w.nodes[a].text, w.nodes[b].text) })
	}
	dst = append(dst, '[')
	for _, element := range elements {
		dst = append(w.write(dst, element, rules), ',')
	}
	w.order = w.order[:base]
	return closeWith(dst, ']')
}

// closeWith puts bracket in place of the last comma, if there is one.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

// pushMembers is push for an object, in order of name.
func (w *writer) pushMembers(parent int32) []int32 {
	// The first 64 ranks are kept apart, in a register.
	var first uint64
	var ranks [scan.MaxNames / 64]uint64
	nodes, count := w.nodes[:w.nodes[parent].next], 0
	for at := parent + 1; int(at) < len(nodes); at = nodes[at].next {
		known := nodes[at].known
		if !known.IsKnown() {
			return w.sortMembers(w.push(parent))
		}
		rank := uint(known.Rank) % scan.MaxNames
		had := first
		if rank < 64 {
			first |= 1 << rank
		} else {
			had = ranks[rank/64]
			ranks[rank/64] = had | 1<<(rank%64)
		}
		if had&(1<<(rank%64)) != 0 {
			w.fail(ErrDuplicateName)
			return nil
		}
		w.byRank[rank] = at
		count++
	}
	ranks[0] = first
	order, base := w.order, len(w.order)
	for word := 0; len(order) < base+count; word++ {
		for set := ranks[word]; set != 0; set &= set - 1 {
			order = append(order, w.byRank[64*word+bits.TrailingZeros64(set)])
		}
	}
	w.order = order
	return order[base:]
}

func (w *writer) sortMembers(members []int32) []int32 {
	slices.SortFunc(members, func(a, b int32) int { return strings.Compare(w.nodes[a].name, w.nodes[b].name) })
	for i := 1; i < len(members); i++ {
		if w.nodes[members[i-1]].name == w.nodes[members[i]].name {
			w.fail(ErrDuplicateName)
			return nil
		}
	}
	return members
}
