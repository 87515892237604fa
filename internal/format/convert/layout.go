package convert

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	numericDirectives = "YymdjHIMSfs"
	otherDirectives   = "baApzZ"
	// pivotYear is POSIX's: %y reads 69 as 1969 and 68 as 2068.
	pivotYear = 69
	// serialDirective is the whole of the layout "serial".
	serialDirective = '#'
)

var shorthands = strings.NewReplacer(
	"%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%R", "%H:%M", "%D", "%m/%d/%y",
	"%B", "%b", "%h", "%b", "%e", "%d", "%k", "%H", "%l", "%I", "%P", "%p", "%:z", "%z", "%-", "%",
)

// Layout is a compiled strftime layout.
type Layout []step

// step is a directive, or else a literal character.
type step struct {
	directive byte
	literal   string
	// padded marks a number that touches another, so that only its full width has one meaning.
	padded bool
}

// ParseLayout compiles a strftime layout, or "serial" for a spreadsheet's count of days.
func ParseLayout(text string) (Layout, error) {
	if text == "serial" {
		return Layout{{directive: serialDirective}}, nil
	}
	var layout Layout
	for rest := shorthands.Replace(strings.Join(strings.Fields(text), " ")); rest != ""; {
		_, width := utf8.DecodeRuneInString(rest)
		switch {
		case rest[0] != '%':
			layout = append(layout, step{literal: rest[:width]})
		case strings.HasPrefix(rest, "%%"):
			layout, width = append(layout, step{literal: "%"}), 2
		case len(rest) > 1 && strings.IndexByte(numericDirectives+otherDirectives, rest[1]) >= 0:
			layout, width = append(layout, step{directive: rest[1]}), 2
		default:
			return nil, fmt.Errorf("%.2s is not a directive: use %%Y %%y %%m %%b %%d %%j %%a %%H %%I %%p %%M %%S %%f %%z or %%s", rest)
		}
		rest = rest[width:]
	}
	for i := 1; i < len(layout); i++ {
		if layout[i-1:i].has(numericDirectives) && layout[i:i+1].has(numericDirectives) {
			layout[i-1].padded, layout[i].padded = true, true
		}
	}
	return layout, layout.check()
}

func (l Layout) check() error {
	for i, step := range l {
		if step.directive != 0 && l[:i].has(string(rune(step.directive))) {
			return fmt.Errorf("it has %%%c twice (%%m is the month, and %%M the minute)", step.directive)
		}
	}
	switch {
	case !l.has("Yys"):
		return errors.New("it has no year: write a strftime layout, such as \"%m/%d/%Y\"")
	case l.has("d") && !l.has("mb"):
		return errors.New("it has a day but no month (%m is the month, and %M the minute)")
	case l.has("j") && l.has("mbd"):
		return errors.New("%j, the day of the year, cannot go with a month or a day")
	case l.has("I") && !l.has("p"):
		return errors.New("%I needs %p: use %H for a 24-hour clock")
	}
	return nil
}

func (l Layout) has(directives string) bool {
	return slices.ContainsFunc(l, func(s step) bool { return strings.IndexByte(directives, s.directive) >= 0 })
}

// follow reads a whole text in a layout.
func (s *scanner) follow(layout Layout) bool {
	s.month, s.day = 1, 1
	for i, step := range layout {
		if !s.step(step) {
			return false
		}
		if step.directive == 'b' && (i+1 == len(layout) || layout[i+1].literal != ".") {
			s.skipByte('.')
		}
	}
	return len(s.rest) == 0
}

func (s *scanner) step(step step) bool {
	least := 1
	if step.padded {
		least = 2
	}
	switch step.directive {
	case 'Y':
		return s.number(&s.year, 4, 4)
	case 'y':
		ok := s.number(&s.year, 2, 2)
		s.year = 1900 + pivotYear + (s.year+100-pivotYear)%100
		return ok
	case 'm':
		return s.number(&s.month, least, 2)
	case 'b':
		return s.monthName()
	case 'd':
		return s.dayOfMonth(least)
	case 'j':
		return s.number(&s.yearDay, 2*least-1, 3) && s.yearDay > 0
	case 'a', 'A':
		return s.name(weekdayNames) > 0
	case 'H', 'I':
		s.hasClock = true
		return s.number(&s.hour, least, 2)
	case 'M':
		return s.number(&s.minute, least, 2)
	case 'S':
		return s.number(&s.second, least, 2)
	case 'f':
		return s.fraction()
	case 'p':
		return s.meridiem()
	case 'z', 'Z':
		return s.zone()
	case 's':
		return s.unixSeconds()
	case serialDirective:
		return s.serial()
	}
	if step.literal == " " {
		return s.spaces()
	}
	return len(step.literal) == 1 && s.skipByte(step.literal[0]) || s.word(step.literal)
}

func (s *scanner) unixSeconds() bool {
	var seconds int
	negative := s.skipByte('-')
	ok := s.number(&seconds, 1, 11)
	if negative {
		seconds = -seconds
	}
	t := time.Unix(int64(seconds), 0).UTC()
	s.year, s.month, s.day = t.Year(), int(t.Month()), t.Day()
	s.hour, s.minute, s.second = t.Clock()
	s.hasClock, s.hasOffset = true, true
	return ok
}

// serial reads days since 1899-12-30, to the second. Spreadsheets disagree on those before March 1900.
func (s *scanner) serial() bool {
	const first, last, day1970, secondsPerDay = 61, 2_958_465, 25_569, 24 * 60 * 60
	days, err := strconv.ParseFloat(strings.Replace(string(s.rest), ",", ".", 1), 64)
	if err != nil || countDigits(s.rest) == 0 || days < first || days > last {
		return false
	}
	t := time.Unix(int64(math.Round((days-day1970)*secondsPerDay)), 0).UTC()
	s.year, s.month, s.day = t.Year(), int(t.Month()), t.Day()
	s.hour, s.minute, s.second = t.Clock()
	s.rest, s.hasClock = nil, days != math.Trunc(days)
	return true
}
