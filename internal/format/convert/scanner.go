package convert

import (
	"bytes"
	"strings"
	"time"
)

var (
	monthNames   = strings.Fields("january february march april may june july august september october november december")
	weekdayNames = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
)

// scanner reads the parts of a date and time from the front of a text. Its methods report whether they did.
type scanner struct {
	rest                        []byte
	year, month, day, yearDay   int
	hour, minute, second, micro int
	offset                      int
	hasClock, hasOffset         bool
	// halfDay is 'a' or 'p' on a 12-hour clock.
	halfDay byte
}

// moment checks what was read against the calendar.
func (s *scanner) moment() (Moment, error) {
	hour := s.hour
	switch {
	case s.halfDay != 0 && hour > 12, s.halfDay == 'p' && hour == 0:
		return Moment{}, errCalendar
	case s.halfDay == 'a':
		hour %= 12
	case s.halfDay == 'p':
		hour = hour%12 + 12
	}
	if s.year < 1 || s.month < 1 || s.month > 12 || s.day < 1 || hour > 23 || s.minute > 59 || s.second > 59 {
		return Moment{}, errCalendar
	}
	t := time.Date(s.year, time.Month(s.month), s.day+max(s.yearDay-1, 0), hour, s.minute, s.second, 0, time.UTC)
	if s.day > 28 && t.Day() != s.day || s.yearDay > 365 && t.Year() != s.year {
		return Moment{}, errCalendar
	}
	return Moment{Wall: t.UnixMicro() + int64(s.micro), Offset: s.offset, HasOffset: s.hasOffset, HasClock: s.hasClock}, nil
}

// dateAndTime reads a whole text in the spellings that have one meaning.
func (s *scanner) dateAndTime() bool {
	start := s.rest
	if !s.isoDate() {
		if s.rest = start; !s.namedDate() {
			return false
		}
	}
	if len(s.rest) == 0 {
		return true
	}
	if s.skip("Tt") && s.clock(true) {
		return len(s.rest) == 0
	}
	if !s.hasClock && s.skipAll(" ,:") {
		_ = s.word("at") && s.spaces()
		return s.clock(false) && len(s.rest) == 0
	}
	return false
}

func (s *scanner) isoDate() bool {
	if !s.number(&s.year, 4, 4) || len(s.rest) == 0 {
		return false
	}
	if isDigit(s.rest[0]) {
		return s.number(&s.month, 2, 2) && s.number(&s.day, 2, 2)
	}
	separator := s.rest[0]
	return s.skip("-/.") && s.number(&s.month, 1, 2) && s.skipByte(separator) && s.number(&s.day, 1, 2)
}

func (s *scanner) namedDate() bool {
	gap := func() bool { s.skipAll(" ,-/."); return true }
	if s.name(weekdayNames) > 0 {
		gap()
	}
	switch countDigits(s.rest) {
	case 0:
		return s.monthName() && gap() && s.dayOfMonth(1) && s.skipAll(" ,-/.") && s.number(&s.year, 4, 4)
	case 4:
		return s.number(&s.year, 4, 4) && gap() && s.monthName() && gap() && s.dayOfMonth(1)
	}
	if !s.dayOfMonth(1) {
		return false
	}
	gap()
	s.word("of")
	return gap() && s.monthName() && gap() && s.number(&s.year, 4, 4)
}

// clock reads a time of day and its zone. After a T, ISO 8601 allows it without colons.
func (s *scanner) clock(afterT bool) bool {
	s.hasClock = true
	compact := afterT && countDigits(s.rest) >= 4
	if !s.number(&s.hour, 1, 2) {
		return false
	}
	hasMinutes := compact || s.skipByte(':')
	if hasMinutes && !s.number(&s.minute, 2, 2) {
		return false
	}
	if compact && countDigits(s.rest) > 0 || !compact && s.skipByte(':') {
		if !s.number(&s.second, 2, 2) || s.skip(".,") && !s.fraction() {
			return false
		}
	}
	s.spaces()
	if !s.meridiem() && !hasMinutes {
		return false
	}
	s.spaces()
	return len(s.rest) == 0 || s.zone()
}

// fraction cuts nanoseconds to the microseconds that warehouses keep. Finer digits must be zeros.
func (s *scanner) fraction() bool {
	digits := s.rest[:countDigits(s.rest)]
	s.rest = s.rest[len(digits):]
	for i := range 6 {
		if s.micro *= 10; i < len(digits) {
			s.micro += int(digits[i] - '0')
		}
	}
	return len(digits) > 0 && len(bytes.TrimRight(digits, "0")) <= 9
}

func (s *scanner) meridiem() bool {
	switch {
	case s.word("am") || s.word("a.m."):
		s.halfDay = 'a'
	case s.word("pm") || s.word("p.m."):
		s.halfDay = 'p'
	}
	return s.halfDay != 0
}

// zone reads an offset. Abbreviations such as CST are refused, since each names several zones.
func (s *scanner) zone() bool {
	s.hasOffset = true
	named := s.word("z") || s.word("utc") || s.word("gmt")
	west := s.skipByte('-')
	if !west && !s.skipByte('+') {
		return named
	}
	var hours, minutes int
	if countDigits(s.rest) == 3 || !s.number(&hours, 1, 2) {
		return false
	}
	if (s.skipByte(':') || countDigits(s.rest) > 0) && !s.number(&minutes, 2, 2) {
		return false
	}
	if s.offset = hours*3600 + minutes*60; west {
		s.offset = -s.offset
	}
	return hours <= 18 && minutes <= 59
}

func (s *scanner) dayOfMonth(least int) bool {
	if !s.number(&s.day, least, 2) {
		return false
	}
	if len(s.rest) > 1 && isLetter(s.rest[0]) {
		_ = s.word("st") || s.word("nd") || s.word("rd") || s.word("th")
	}
	return true
}

func (s *scanner) monthName() bool {
	s.month = s.name(monthNames)
	return s.month > 0
}

// name reads one of names, or three or more of its first letters, and returns its number from 1.
func (s *scanner) name(names []string) int {
	var buffer [len("september")]byte
	size := 0
	for size < len(s.rest) && size < len(buffer) && isLetter(s.rest[size]) {
		size++
	}
	word := appendLower(buffer[:0], s.rest[:size])
	for i, name := range names {
		if size >= 3 && size <= len(name) && name[:size] == string(word) {
			s.rest = s.rest[size:]
			return i + 1
		}
	}
	return 0
}

func (s *scanner) number(to *int, least, most int) bool {
	size, value := 0, 0
	for ; size < most && size < len(s.rest) && isDigit(s.rest[size]); size++ {
		value = value*10 + int(s.rest[size]-'0')
	}
	*to, s.rest = value, s.rest[size:]
	return size >= least
}

// word skips a literal, in any case.
func (s *scanner) word(word string) bool {
	if len(s.rest) < len(word) || !strings.EqualFold(string(s.rest[:len(word)]), word) {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

func (s *scanner) skipByte(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) skip(anyOf string) bool {
	for i := range len(anyOf) {
		if s.skipByte(anyOf[i]) {
			return true
		}
	}
	return false
}

// skipAll skips a run of the given bytes, and of spaces that do not break.
func (s *scanner) skipAll(anyOf string) bool {
	size := len(s.rest)
	for more := true; more; {
		more = s.skip(anyOf) || len(s.rest) > 0 && s.rest[0] >= 0x80 && (s.word("\u00a0") || s.word("\u202f"))
	}
	return len(s.rest) < size
}

func (s *scanner) spaces() bool { return s.skipAll(" \t\r\n") }
