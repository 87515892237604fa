package convert

import (
	"errors"
	"time"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/schema"
)

const (
	microsPerSecond = 1_000_000
	microsPerDay    = 24 * 60 * 60 * microsPerSecond
	isoLocal        = "2006-01-02T15:04:05.999999"
)

var (
	errNeedsFormat = errors.New("is not a date in ISO order or with a month's name and a full year: give its layout in `format`, such as \"%m/%d/%Y\"")
	errSerial      = errors.New("is a number, not a date: if it is a spreadsheet's count of days, set `format: serial`")
	errLayout      = errors.New("does not fit the column's `format`")
	errTwoLayouts  = errors.New("fits two layouts in `format`, as different dates: keep one, or choose by document with date(text, layout) in `expr`")
	errCalendar    = errors.New("is not a real date or time: check `format`, or if it means empty, list it in `nulls`")
	errTimeOfDay   = errors.New("has a time of day: declare the column as a timestamp, or drop the time by spelling it out in `format`")
	errHasOffset   = errors.New("has an offset: declare the column as timestamptz, or set `timezone` to the zone to keep it in")
	errNoOffset    = errors.New("has no offset: set `timezone` to the zone that it is in")
	errSkipped     = errors.New("does not exist in the source's `timezone`, whose clocks went forward")
	errRepeated    = errors.New("happens twice in the source's `timezone`, whose clocks went back")
)

// Moment is a date or a time as it was written.
type Moment struct {
	// Wall is the clock's reading, in microseconds since 1970-01-01.
	Wall int64
	// Offset is in seconds east of UTC.
	Offset    int
	HasOffset bool
	// HasClock means that a time of day was written.
	HasClock bool
}

// String spells m in ISO 8601.
func (m Moment) String() string {
	switch {
	case m.HasOffset:
		return time.UnixMicro(m.utc()).In(time.FixedZone("", m.Offset)).Format(time.RFC3339Nano)
	case m.HasClock:
		return time.UnixMicro(m.Wall).UTC().Format(isoLocal)
	}
	return time.UnixMicro(m.Wall).UTC().Format(time.DateOnly)
}

func (m Moment) utc() int64 { return m.Wall - int64(m.Offset)*microsPerSecond }

// Moment reads text as a date or a time, whatever the converter's type.
func (c *Converter) Moment(text []byte, kind format.Kind) (Moment, error) {
	if len(c.Layouts) == 0 || kind == format.Time {
		s := scanner{rest: text}
		switch {
		case s.dateAndTime():
			return s.moment()
		case countDigits(text) == len("45621"):
			return Moment{}, errSerial
		}
		return Moment{}, errNeedsFormat
	}
	return c.inLayouts(text)
}

// inLayouts tries every layout, since their order says nothing of which one the publisher meant.
func (c *Converter) inLayouts(text []byte) (found Moment, err error) {
	err = errLayout
	for _, layout := range c.Layouts {
		s := scanner{rest: text}
		if !s.follow(layout) {
			continue
		}
		switch m, misfit := s.moment(); {
		case err != nil:
			found, err = m, misfit
		case misfit == nil && (m.Wall != found.Wall || m.Offset != found.Offset):
			return Moment{}, errTwoLayouts
		}
	}
	return found, err
}

// Instant returns m in microseconds since 1970-01-01 UTC.
func (c *Converter) Instant(m Moment) (int64, error) {
	if m.HasOffset {
		return m.utc(), nil
	}
	if c.Zone == nil {
		return 0, errNoOffset
	}
	// The offsets of a day before and a day after are the only ones that the clock can have had.
	early, late := m.Wall-c.offsetAt(m.Wall-microsPerDay), m.Wall-c.offsetAt(m.Wall+microsPerDay)
	earlyFits, lateFits := early+c.offsetAt(early) == m.Wall, late+c.offsetAt(late) == m.Wall
	switch {
	case earlyFits && lateFits && early != late:
		return 0, errRepeated
	case earlyFits:
		return early, nil
	case lateFits:
		return late, nil
	}
	return 0, errSkipped
}

func (c *Converter) offsetAt(instant int64) int64 {
	_, offset := time.UnixMicro(instant).In(c.Zone).Zone()
	return int64(offset) * microsPerSecond
}

// wall returns what a clock in the source's zone read at m.
func (c *Converter) wall(m Moment) (int64, error) {
	switch {
	case !m.HasOffset:
		return m.Wall, nil
	case c.Zone == nil:
		return 0, errHasOffset
	}
	return m.utc() + c.offsetAt(m.utc()), nil
}

func (c *Converter) time(text []byte, kind format.Kind) (int64, error) {
	m, err := c.Moment(text, kind)
	switch {
	case err != nil:
		return 0, suggestLayout(text, err)
	case c.Type.Kind == schema.Date:
		return c.day(m)
	case c.Type.Kind == schema.Timestamp:
		return c.wall(m)
	}
	return c.Instant(m)
}

// day takes midnight as the date written, whatever its offset, since that is how many systems spell a date.
func (c *Converter) day(m Moment) (int64, error) {
	if m.Wall%microsPerDay == 0 {
		return m.Wall / microsPerDay, nil
	}
	wall, err := c.wall(m)
	if err != nil {
		wall = m.Wall
	}
	clock := (wall%microsPerDay + microsPerDay) % microsPerDay
	if clock != 0 && !c.spellsClock() {
		return 0, errTimeOfDay
	}
	return (wall - clock) / microsPerDay, nil
}

func (c *Converter) spellsClock() bool {
	for _, layout := range c.Layouts {
		if layout.has("HIs") {
			return true
		}
	}
	return false
}
