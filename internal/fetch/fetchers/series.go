package fetchers

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/fetch"
)

// maxRounds is the most repetitions of one fetch: a day at a time for over 250 years.
const maxRounds = 100_000

var (
	errTooMany = fmt.Errorf("for repeats the fetch more than %d times: use fewer values or longer windows", maxRounds)
	rangeLike  = regexp.MustCompile(`^(\d[\d-]*|now[ \d+-]*?) *\.\. *(.*)$`)
	fromNow    = regexp.MustCompile(`^now([+-]\d{1,4})?$`)
)

// Series is the values that one name in `for` takes.
type Series struct {
	Values []string `json:"values,omitempty" short:"true" doc:"Texts, and ranges of whole numbers such as 01..12 or 1999..now, where now is this year."`
	From   string   `json:"from,omitempty" doc:"The first number, or the first day of the first window."`
	To     string   `json:"to,omitempty" default:"now" doc:"The last number or day."`
	Every  string   `json:"every,omitempty" doc:"The step between numbers, or the length of a window: day, week, month, quarter or year. A window has {name.start}, {name.end} and {name.next}."`
}

// Validate checks that the series has values.
func (s *Series) Validate() error {
	_, err := s.rounds("name", time.Now())
	return err
}

// rounds has one round for each value.
func (s *Series) rounds(name string, now time.Time) ([]fetch.Round, error) {
	switch {
	case (len(s.Values) == 0) == (s.From == ""), len(s.Values) > 0 && s.Every != "":
		return nil, errors.New("a name in for takes a list, a range such as 1999..now, or from, to and every")
	case s.isWindows():
		return s.windows(name, now.UTC())
	case s.From != "":
		return numbers(name, s.From, s.To, s.Every, now.UTC())
	}
	var rounds []fetch.Round
	for _, value := range s.Values {
		more := []fetch.Round{single(name, value)}
		if ends := rangeLike.FindStringSubmatch(value); ends != nil {
			var err error
			if more, err = numbers(name, ends[1], ends[2], "", now.UTC()); err != nil {
				return nil, err
			}
		}
		if rounds = append(rounds, more...); len(rounds) > maxRounds {
			return nil, errTooMany
		}
	}
	return rounds, nil
}

// single lets a value that is a year or a date take a layout, as in {year:%y}.
func single(name, text string) fetch.Round {
	round := fetch.Round{Texts: map[string]string{name: text}}
	for _, layout := range []string{"2006", time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			round.Times = map[string]time.Time{name: moment}
		}
	}
	return round
}

func numbers(name, from, to, every string, now time.Time) ([]fetch.Round, error) {
	first, firstErr := number(from, now)
	last, lastErr := number(to, now)
	step, stepErr := int64(1), error(nil)
	if every != "" {
		step, stepErr = strconv.ParseInt(every, 10, 32)
	}
	switch {
	case errors.Join(firstErr, lastErr, stepErr) != nil || step < 1:
		return nil, fmt.Errorf("%s..%s is not a range of whole numbers, such as 1..12 or 1999..now with a whole step; "+
			"for dates write {from: 2020-01-01, to: now, every: month}", from, to)
	case last < first:
		return nil, fmt.Errorf("%s..%s ends before it starts: put the lower number first", from, to)
	case (last-first)/step >= maxRounds:
		return nil, errTooMany
	}
	width := 0
	if strings.HasPrefix(from, "0") {
		width = len(from)
	}
	var rounds []fetch.Round
	for n := first; n <= last; n += step {
		round := single(name, fmt.Sprintf("%0*d", width, n))
		round.Recent = strings.HasPrefix(to, "now") && (n+step > last || n >= int64(now.Year()))
		rounds = append(rounds, round)
	}
	return rounds, nil
}

func number(text string, now time.Time) (int64, error) {
	text = strings.ReplaceAll(text, " ", "")
	if parts := fromNow.FindStringSubmatch(text); parts != nil {
		years, _ := strconv.Atoi(parts[1]) // Nothing after now reads as 0.
		return int64(now.Year() + years), nil
	}
	// 62 bits leave room for the arithmetic on a range.
	return strconv.ParseInt(text, 10, 62)
}

func (s *Series) isWindows() bool {
	_, err := time.Parse(time.DateOnly, s.From)
	return err == nil
}

// windows leaves the one that holds today at its full length, so that its location stays the same as days pass.
func (s *Series) windows(name string, now time.Time) ([]fetch.Round, error) {
	start, _ := time.Parse(time.DateOnly, s.From) // isWindows has read it.
	last := now
	if s.To != "now" {
		var err error
		if last, err = time.Parse(time.DateOnly, s.To); err != nil {
			return nil, fmt.Errorf("to is %q; write now, or a date such as 2020-12-31", s.To)
		}
	}
	if last.Before(start) {
		return nil, fmt.Errorf("from, %s, is later than to, %s", s.From, s.To)
	}
	var rounds []fetch.Round
	for !start.After(last) {
		next, known := nextWindow(start, s.Every)
		if !known {
			return nil, errors.New("windows of dates need every: day, week, month, quarter or year")
		}
		if s.To != "now" && next.After(last) {
			next = last.AddDate(0, 0, 1)
		}
		if rounds = append(rounds, window(name, start, next)); len(rounds) > maxRounds {
			return nil, errTooMany
		}
		start = next
	}
	rounds[len(rounds)-1].Recent = s.To == "now"
	return rounds, nil
}

func nextWindow(start time.Time, every string) (next time.Time, known bool) {
	if days, ok := map[string]int{"day": 1, "week": 7}[every]; ok {
		return start.AddDate(0, 0, days), true
	}
	months, ok := map[string]time.Month{"month": 1, "quarter": 3, "year": 12}[every]
	if !ok {
		return time.Time{}, false
	}
	return time.Date(start.Year(), start.Month()-(start.Month()-1)%months+months, 1, 0, 0, 0, 0, time.UTC), true
}

// window ends on the last second of its last day, so that a layout with a time of day leaves no day out.
func window(name string, start, next time.Time) fetch.Round {
	round := fetch.Round{Texts: map[string]string{}, Times: map[string]time.Time{
		name: start, name + ".start": start, name + ".end": next.Add(-time.Second), name + ".next": next,
	}}
	for part, moment := range round.Times {
		round.Texts[part] = moment.Format(time.DateOnly)
	}
	return round
}
