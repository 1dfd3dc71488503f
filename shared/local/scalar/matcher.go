package scalar

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Matcher tells whether text holds a match of a POSIX pattern. It remembers each
// step of the pattern's program that it has worked out, so that a character costs
// one lookup, where package regexp and DuckDB each take some tens of nanoseconds
// to start. It is not safe for concurrent use.
type Matcher struct {
	program *syntax.Prog
	// prefix begins every match, and anchored says that one can only begin the text.
	prefix   string
	anchored bool

	states  []*matchState
	numbers map[string]stateNumber
	// ascii holds the steps of each state in turn, for the characters below utf8.RuneSelf.
	ascii []stateNumber
}

// matchState is where matching has got to: the instructions that wait for a character.
type matchState struct {
	waiting []uint32
	// last stands for the character before, as far as anchors and word edges tell characters apart.
	last rune
	// others holds the steps for characters that are not ASCII.
	others map[rune]stateNumber
	atEnd  stateNumber
}

type stateNumber uint16

const (
	unexplored stateNumber = iota
	matched
	failed
	initial
	// mostStates bounds memory. A pattern that needs more forgets them and goes on.
	mostStates = 4096

	endOfText rune = -1
)

// NewMatcher compiles a pattern.
func NewMatcher(pattern string, ignoreCase bool) (*Matcher, error) {
	re, err := posix(pattern, ignoreCase)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	m := &Matcher{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0}
	m.prefix, _ = program.Prefix()
	m.forget()
	return m, nil
}

func (m *Matcher) forget() {
	m.states, m.numbers, m.ascii = make([]*matchState, initial), map[string]stateNumber{}, make([]stateNumber, initial*utf8.RuneSelf)
	m.number(nil, endOfText)
}

// Matches reports whether the pattern matches any part of text.
func (m *Matcher) Matches(text string) bool {
	if m.prefix != "" && !strings.Contains(text, m.prefix) {
		return false
	}
	at := initial
	for text != "" {
		if at, text = m.followKnown(at, text); text == "" {
			break
		}
		c, size := utf8.DecodeRuneInString(text)
		if at, text = m.next(at, c), text[size:]; at < initial {
			return at == matched
		}
	}
	state := m.states[at]
	if state.atEnd == unexplored {
		state.atEnd = m.step(state, endOfText)
	}
	return state.atEnd == matched
}

// followKnown takes the steps over ASCII that have been worked out and settle nothing.
func (m *Matcher) followKnown(at stateNumber, text string) (_ stateNumber, rest string) {
	steps, i := m.ascii, 0
	for ; i < len(text) && text[i] < utf8.RuneSelf; i++ {
		next := steps[int(at)*utf8.RuneSelf+int(text[i])]
		if next < initial {
			break
		}
		at = next
	}
	return at, text[i:]
}

// next takes any step, and remembers it.
func (m *Matcher) next(from stateNumber, c rune) stateNumber {
	state := m.states[from]
	if c < utf8.RuneSelf && m.ascii[int(from)*utf8.RuneSelf+int(c)] != unexplored {
		return m.ascii[int(from)*utf8.RuneSelf+int(c)]
	}
	if next := state.others[c]; next != unexplored {
		return next
	}
	if len(m.states) >= mostStates || len(state.others) >= mostStates {
		m.forget()
		return m.step(state, c)
	}
	next := m.step(state, c)
	if c < utf8.RuneSelf {
		m.ascii[int(from)*utf8.RuneSelf+int(c)] = next
	} else {
		state.others[c] = next
	}
	return next
}

func (m *Matcher) step(from *matchState, c rune) stateNumber {
	var waiting []uint32
	seen, todo := make([]bool, len(m.program.Inst)), append(slices.Clone(from.waiting), uint32(m.program.Start))
	for len(todo) > 0 {
		place := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[place] {
			continue
		}
		seen[place] = true
		switch inst := &m.program.Inst[place]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^syntax.EmptyOpContext(from.last, c) == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(c) {
				waiting = append(waiting, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	switch {
	case c == endOfText, waiting == nil && m.anchored:
		return failed
	case syntax.IsWordChar(c):
		c = 'a'
	case c != '\n':
		c = ' '
	}
	slices.Sort(waiting)
	return m.number(slices.Compact(waiting), c)
}

// number returns a state's number, and adds the state if it is new.
func (m *Matcher) number(waiting []uint32, last rune) stateNumber {
	key := []byte{byte(last)}
	for _, place := range waiting {
		key = binary.AppendUvarint(key, uint64(place))
	}
	number, known := m.numbers[string(key)]
	if !known {
		number = stateNumber(len(m.states))
		m.numbers[string(key)], m.states = number, append(m.states, &matchState{waiting: waiting, last: last, others: map[rune]stateNumber{}})
		m.ascii = append(m.ascii, make([]stateNumber, utf8.RuneSelf)...)
	}
	return number
}
