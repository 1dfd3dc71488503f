package scan

import (
	"encoding/binary"
	"slices"
	"strings"
)

const (
	// MaxNames is how many names are remembered for one place, and allNames how many names and places in all.
	MaxNames = 1024
	allNames = 8 * MaxNames
	// mostInner names of a place have one of their own inside. The rest, which may be a map's keys, share one.
	mostInner = 32
	// longestName is in bytes, with its quotes.
	longestName = 256
	headBytes   = 16
)

// Name is a member's name that has been met at some place in a series of
// documents. Those mostly repeat their names, and in one order, and to check for
// the name that came last time is much cheaper than to read one.
//
// A nil *Name expects nothing and remembers nothing. It is not safe for concurrent use.
type Name struct {
	// head is the first bytes of Quoted and a colon, and mask covers those of Quoted.
	head, mask [2]uint64
	// Quoted is the name in its reader's one spelling, or empty for any that is not remembered.
	Quoted string
	// Rank is its place in the order of Quoted among the names met at its place so far.
	Rank int
	// Slot is the reader's to use. It starts as 0.
	Slot int

	// followers are the last two names to have come after it.
	followers    [2]*Name
	place, inner *place
	// object is the last in which it was met.
	object uint64
}

// place holds the names of the objects at one path.
type place struct {
	// start stands before an object's first name, and other for those that are not remembered.
	start, other Name
	sorted       []*Name
	inners       int
	object       uint64
	room         *room
}

// room is what is left of allNames. When nothing is, full serves for every new place.
type room struct {
	left int
	full *place
}

// NewName returns a Name that stands for whole documents.
func NewName() *Name { return &(&room{left: allNames}).newPlace().start }

func (r *room) newPlace() *place {
	if r.full != nil {
		return r.full
	}
	p := &place{room: r}
	p.start.place, p.other.place = p, p
	if r.left--; r.left < 0 {
		r.full = p
	}
	return p
}

// Enter starts on an object that is n's value or lies in its arrays, and returns what stands before its first name.
func (n *Name) Enter() *Name {
	if n == nil {
		return nil
	}
	if n.inner == nil {
		n.open()
	}
	n.inner.object++
	return &n.inner.start
}

func (n *Name) open() {
	p := n.place
	if p.inners++; n != &p.other && p.inners > mostInner {
		n.inner = p.other.Enter().place
	} else {
		n.inner = p.room.newPlace()
	}
}

// IsKnown reports whether n is a name that is remembered.
func (n *Name) IsKnown() bool { return n != nil && n.Quoted != "" }

// Expected returns the name at i, if it is one that has lately followed n.
func (n *Name) Expected(s string, i int) *Name {
	if n == nil || i+headBytes > len(s) {
		return nil
	}
	head := s[i : i+headBytes]
	first, second := word(head, 0), word(head, 8)
	for _, next := range &n.followers {
		if next != nil && (first^next.head[0])&next.mask[0]|(second^next.head[1])&next.mask[1] == 0 &&
			(len(next.Quoted) <= headBytes || strings.HasPrefix(s[i:], next.Quoted)) {
			return next
		}
	}
	return nil
}

// Meet returns the name that has been read after n. Give it "" for one that is not valid.
func (n *Name) Meet(quoted string) *Name {
	if n == nil {
		return nil
	}
	for _, next := range &n.followers {
		if next != nil && next.Quoted == quoted {
			return next
		}
	}
	next := n.place.find(quoted)
	if next.IsKnown() {
		n.followers = [2]*Name{next, n.followers[0]}
	}
	return next
}

func (p *place) find(quoted string) *Name {
	rank, known := slices.BinarySearchFunc(p.sorted, quoted, func(n *Name, quoted string) int { return strings.Compare(n.Quoted, quoted) })
	if known {
		return p.sorted[rank]
	}
	if quoted == "" || len(quoted) > longestName || len(p.sorted) == MaxNames || p.room.left <= 0 {
		return &p.other
	}
	n := &Name{Quoted: strings.Clone(quoted), place: p}
	var head, mask [headBytes]byte
	copy(head[:], quoted+":")
	copy(mask[:], strings.Repeat("\xff", min(len(quoted), headBytes)))
	for i := range n.head {
		n.head[i], n.mask[i] = binary.LittleEndian.Uint64(head[8*i:]), binary.LittleEndian.Uint64(mask[8*i:])
	}
	p.sorted, p.room.left = slices.Insert(p.sorted, rank, n), p.room.left-1
	for ; rank < len(p.sorted); rank++ {
		p.sorted[rank].Rank = rank
	}
	return n
}

// Repeats notes that n is in the object last entered at its place, and reports whether it was already.
func (n *Name) Repeats() bool {
	last := n.object
	n.object = n.place.object
	return last == n.object
}

// AppendOpening appends the name and a colon.
func (n *Name) AppendOpening(dst []byte) []byte {
	if len(n.Quoted) >= headBytes {
		return append(append(dst, n.Quoted...), ':')
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, n.head[0]), n.head[1])[:len(dst)+len(n.Quoted)+1]
}
