package scalar

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzMatcher(f *testing.F) {
	texts := []string{"", "a", "ab", "b a", "A\nb", "12.50", "-7", "x12.5001", "é", "straße K", "\u212a", "2027-01-02T03:04"}
	for _, pattern := range []string{
		"", "^$", "a", "^a", "b$", "a|^b", `\ba\b`, `\Bb`, "[[:<:]]b", "(?m)^b$", ".b", "(?-s:.)b", "[^a]", "é+$", "k", "(a*)*b", "[^\\x00-\\x{10FFFF}]",
		"^[-+]?0*[0-9]{1,16}([.][0-9]{1,2}0*)?$", "[.][0-9]{3}0*[1-9]", "^[0-9]{4}(-[0-9]{2}){2}([Tt ][0-9:]+)?$",
	} {
		for i, text := range texts {
			f.Add(pattern, text, texts[(i+1)%len(texts)], i%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, first, second string, ignoreCase bool) {
		want, err := posix(pattern, ignoreCase)
		if err != nil || !utf8.ValidString(first) || !utf8.ValidString(second) {
			t.Skip()
		}
		m, err := NewMatcher(pattern, ignoreCase)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{first, second, first} {
			if got := m.Matches(text); got != want.MatchString(text) {
				t.Errorf("%q ~ %q gave %t", text, pattern, got)
			}
		}
	})
}

func TestMatcherOutgrowsItsStates(t *testing.T) {
	const pattern = "a[aé]{14}c$" // It has a state for each spelling of the last 15 characters.
	m, err := NewMatcher(pattern, false)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		chars := make([]string, 2000)
		for i := range chars {
			chars[i] = []string{"a", "é"}[random.IntN(2)]
		}
		if got, want := m.Matches(strings.Join(chars, "")+"c"), chars[len(chars)-15] == "a"; got != want {
			t.Fatalf("got %t, want %t", got, want)
		}
		if len(m.states) > mostStates {
			t.Fatalf("it keeps %d states", len(m.states))
		}
	}
}
