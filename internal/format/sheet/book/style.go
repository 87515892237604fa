package book

import (
	"regexp"
	"strings"
)

// Style is what a number format says about the meaning of a cell's number.
type Style struct {
	date, clock, elapsed bool
	// widths are the numbers of digits to which a whole number is padded: the first that holds it.
	widths []int
}

// Styles holds a workbook's number formats, in the order in which cells refer to them.
type Styles struct {
	// From1904 means that day 0 is 1904-01-01.
	From1904 bool

	custom map[int]Style
	cells  []int
}

// Define adds a number format that the workbook spells out.
func (s *Styles) Define(id int, code string) {
	if s.custom == nil {
		s.custom = map[int]Style{}
	}
	s.custom[id] = parseStyle(code)
}

// Add gives the next cell style its number format.
func (s *Styles) Add(id int) { s.cells = append(s.cells, id) }

// Len is the number of formats and cell styles.
func (s *Styles) Len() int { return len(s.custom) + len(s.cells) }

func (s *Styles) style(index int) Style {
	if index >= len(s.cells) {
		return Style{}
	}
	id := s.cells[index]
	if style, ok := s.custom[id]; ok {
		return style
	}
	return builtIn(id)
}

// builtIn follows ECMA-376 part 1, 18.8.30. The numbers from 27 to 36, and from 50, are East Asian and Thai.
func builtIn(id int) Style {
	within := func(low, high int) bool { return low <= id && id <= high }
	switch {
	case id == 22, id == 77:
		return Style{date: true, clock: true}
	case id == 46, id == 79:
		return Style{elapsed: true}
	case within(18, 21), within(32, 33), within(45, 47), within(75, 80):
		return Style{clock: true}
	case within(14, 17), within(27, 36), within(50, 58), within(71, 81):
		return Style{date: true}
	}
	return Style{}
}

var (
	// literal matches what a format shows as it is, and words whose letters are no date codes.
	literal = regexp.MustCompile(`"[^"]*"|[\\_*].|general|standard|g/\pL+|e[+-]`)
	bracket = regexp.MustCompile(`\[[^\]]*\]`)
	elapsed = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	zeros   = regexp.MustCompile(`^[0 ()-]+$`)
)

func parseStyle(code string) Style {
	code = literal.ReplaceAllString(strings.ToLower(code), "")
	if elapsed.MatchString(code) {
		return Style{elapsed: true}
	}
	sections := strings.Split(bracket.ReplaceAllString(code, ""), ";")
	first := sections[0]
	// A digit placeholder before any code shows that the letters are a unit, as in 0.0 m. So does a # anywhere, as in USD #,##0.
	if at := strings.IndexAny(first, "ymdhs0?"); at >= 0 && first[at] >= 'a' && !strings.Contains(first, "#") {
		clock := strings.ContainsAny(first, "hs")
		return Style{clock: clock, date: !clock || strings.ContainsAny(first, "yd")}
	}
	if !strings.HasPrefix(code, "[<") {
		sections = sections[:1]
	}
	var style Style
	for _, section := range sections {
		const widest = 64
		if width := strings.Count(section, "0"); width > 1 && width <= widest && zeros.MatchString(section) {
			style.widths = append(style.widths, width)
		}
	}
	return style
}
