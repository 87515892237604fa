package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A project's time zones must not depend on the machine.

	"github.com/ncruces/go-strftime"

	"github.com/millrace/millrace/internal/jinja"
)

const (
	// dateParts and timeParts are the parameters that make a moment.
	dateParts = "year, month, day"
	timeParts = "hour?, minute?, second?, microsecond?, tzinfo?"
)

// moment is Python's datetime or date. One that is not zoned is kept in UTC.
type moment struct {
	env             *env
	time            time.Time
	dateOnly, zoned bool
}

// zone is a time zone of pytz.
type zone struct{ location *time.Location }

func (z zone) String() string { return z.location.String() }

func (z zone) Attr(name string) (any, bool) {
	return function("localize(dt)", func(v []any) (any, error) {
		m, _ := v[0].(moment)
		return m.replace([]any{7: z})
	}), name == "localize"
}

func (e *env) pytzModule() attributes {
	return e.module("modules.pytz", map[string]any{
		"utc": zone{time.UTC}, "UTC": zone{time.UTC},
		"timezone": function("pytz.timezone(zone)", func(v []any) (any, error) {
			location, err := time.LoadLocation(jinja.String(v[0]))
			return zone{location}, err
		}),
	})
}

// class is a constructor that has attributes.
type class struct {
	jinja.Func
	attributes
}

func (e *env) datetimeModule() attributes {
	now := moment{env: e, time: time.Now().UTC().Truncate(time.Microsecond)}
	fromISO := function("fromisoformat(date_string)", func(v []any) (any, error) { return e.parseISO(jinja.String(v[0])) })
	return e.module("modules.datetime", map[string]any{
		"timezone":  e.module("datetime.timezone", map[string]any{"utc": zone{time.UTC}}),
		"timedelta": function("timedelta(days?, seconds?, microseconds?, milliseconds?, minutes?, hours?, weeks?)", newSpan),
		"date": class{
			function("date("+dateParts+")", moment{env: e, dateOnly: true}.replace),
			e.module("datetime.date", map[string]any{"today": constant(now.date()), "fromisoformat": fromISO}),
		},
		"datetime": class{
			function("datetime("+dateParts+", "+timeParts+")", moment{env: e}.replace),
			e.module("datetime.datetime", map[string]any{
				"today": constant(now), "utcnow": constant(now),
				"now": function("now(tz?)", func(v []any) (any, error) { return now.in(v[0]), nil }),
				"fromisoformat": jinja.Func(func(args jinja.Args) (any, error) {
					value, err := fromISO(args)
					m, _ := value.(moment)
					m.dateOnly = false
					return m, err
				}),
				"strptime": function("strptime(date_string, format)", func(v []any) (any, error) {
					layout := jinja.String(v[1])
					parsed, err := strftime.Parse(layout, jinja.String(v[0]))
					return moment{env: e, time: parsed, zoned: strings.Contains(layout, "%z")}, err
				}),
			}),
		},
	})
}

func (e *env) parseISO(text string) (moment, error) {
	for _, layout := range [...]string{time.DateOnly, "2006-01-02T15:04:05", time.RFC3339} {
		if parsed, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return moment{env: e, time: parsed, dateOnly: layout == time.DateOnly, zoned: layout == time.RFC3339}, nil
		}
	}
	return moment{}, fmt.Errorf("%q is not an ISO date or time", text)
}

func (m moment) date() moment {
	year, month, dayOfMonth := m.time.Date()
	return moment{env: m.env, time: time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC), dateOnly: true}
}

func (m moment) in(tz any) moment {
	if z, ok := tz.(zone); ok {
		m.time, m.zoned = m.time.In(z.location), true
	}
	return m
}

func partsOf(t time.Time) [7]int {
	return [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
}

// replace changes each of dateParts and timeParts that is not None.
func (m moment) replace(v []any) (any, error) {
	parts, location := partsOf(m.time), m.time.Location()
	for i, value := range v {
		if z, ok := value.(zone); ok {
			location, m.zoned = z.location, true
		} else if number, ok := value.(int64); ok && i < len(parts) {
			parts[i] = int(number)
		} else if value != nil {
			return nil, fmt.Errorf("a date's parts are integers, and %s is not one", jinja.Repr(value))
		}
	}
	m.time = time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], parts[6]*1000, location)
	if partsOf(m.time) != parts {
		return nil, fmt.Errorf("there is no such date and time as %v", parts)
	}
	return m, nil
}

func (m moment) iso(separator string) string {
	text := m.time.Format(time.DateOnly)
	if m.dateOnly {
		return text
	}
	text += separator + m.time.Format(time.TimeOnly)
	if m.time.Nanosecond() != 0 {
		text += m.time.Format(".000000")
	}
	if m.zoned {
		text += m.time.Format("-07:00")
	}
	return text
}

func (m moment) String() string { return m.iso(" ") }

func (m moment) Attr(name string) (any, bool) {
	for i, part := range [...]string{"year", "month", "day", "hour", "minute", "second", "microsecond"} {
		if name == part {
			return int64(partsOf(m.time)[i]), true
		}
	}
	weekday := int64(m.time.Weekday()+6) % 7
	switch name {
	case "strftime":
		return function("strftime(format)", func(v []any) (any, error) { return strftime.Format(jinja.String(v[0]), m.time), nil }), true
	case "isoformat":
		return function("isoformat(sep?)", func(v []any) (any, error) { return m.iso(cmp.Or(orEmpty(v[0]), "T")), nil }), true
	case "astimezone":
		return function("astimezone(tz?)", func(v []any) (any, error) { return m.in(v[0]), nil }), true
	case "replace":
		return jinja.Func(func(args jinja.Args) (any, error) {
			from := m
			if tz, given := args.Named.Get("tzinfo"); given && tz == nil {
				_, offset := m.time.Zone()
				from.time, from.zoned = m.time.UTC().Add(time.Duration(offset)*time.Second), false
			}
			return function("replace(year?, month?, day?, "+timeParts+")", from.replace)(args)
		}), true
	case "date":
		return constant(m.date()), true
	case "timestamp":
		return constant(float64(m.time.UnixMicro()) / 1e6), true
	case "weekday":
		return constant(weekday), true
	case "isoweekday":
		return constant(weekday + 1), true
	}
	return m.env.refuse("datetime." + name)
}

// Operate adds or subtracts a timedelta, and subtracts or compares moments.
func (moment) Operate(operator string, left, right any) (any, bool) {
	if _, swapped := left.(span); swapped && operator == "+" {
		left, right = right, left
	}
	m, ok := left.(moment)
	if !ok {
		return nil, false
	}
	switch other := right.(type) {
	case moment:
		if operator == "<=>" {
			return int64(m.time.Compare(other.time)), true
		}
		return span(m.time.UnixMicro() - other.time.UnixMicro()), operator == "-"
	case span:
		if m.dateOnly {
			other = span(other.days()) * spanDay
		}
		if operator == "-" {
			other = -other
		}
		m.time = time.UnixMicro(m.time.UnixMicro() + int64(other)).In(m.time.Location())
		return m, operator == "+" || operator == "-"
	}
	return nil, false
}
