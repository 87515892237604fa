package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/schema"
)

// The ways of writing dates. A column may mix the spellings within one.
const (
	// unmistakable dates need no `format`.
	unmistakable = iota
	monthFirst
	dayFirst
	compactYearFirst
	compactMonthFirst
	compactDayFirst
	shortYear
	// zonedDay is XML Schema's date, which may end in an offset.
	zonedDay
	calendarCount
)

type calendars [calendarCount]calendar

// calendar is a way of writing dates, with a converter for each of its spellings.
type calendar struct {
	layouts    []string
	converters []convert.Converter
	// compact dates are eight digits and nothing else.
	compact bool
	// zoned dates have an offset and no time, which leaves them dates.
	zoned bool
}

func newCalendars() *calendars {
	clocks := []string{"", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z", "T%H:%M:%S"}
	spell := func(days ...string) (c calendar) {
		for _, clock := range clocks {
			for _, day := range days {
				c.add(day + clock)
			}
		}
		return c
	}
	all := &calendars{
		unmistakable: {layouts: []string{""}, converters: []convert.Converter{{}}},
		monthFirst:   spell("%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", "%Y-%m-%d", "%b %d, %Y", "%d-%b-%Y"),
		dayFirst:     spell("%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%Y-%m-%d", "%d %b %Y", "%d-%b-%Y"),
		shortYear:    spell("%m/%d/%y", "%d/%m/%y", "%d-%b-%y", "%d %b %y", "%d.%m.%y", "%m/%d/%Y"),
	}
	all[zonedDay].zoned = true
	all[zonedDay].add("%Y-%m-%d")
	all[zonedDay].add("%Y-%m-%d%z")
	for i, layout := range []string{"%Y%m%d", "%m%d%Y", "%d%m%Y"} {
		all[compactYearFirst+i].compact = true
		all[compactYearFirst+i].add(layout)
	}
	return all
}

func (c *calendar) add(text string) {
	layout, err := convert.ParseLayout(text)
	if err != nil {
		panic(err) // the layouts are constants
	}
	c.layouts, c.converters = append(c.layouts, text), append(c.converters, convert.Converter{Layouts: []convert.Layout{layout}})
}

// dates is the trial of a column in one calendar.
type dates struct {
	trial
	// used has a bit for each layout that some value needs.
	used            uint64
	clocks, offsets int64
}

func (d *dates) add(text []byte, kind format.Kind, at int64, c *calendar) {
	const compactBytes = len("20060102")
	eightDigits := len(text) == compactBytes && !slices.ContainsFunc(text, func(b byte) bool { return b-'0' > 9 })
	if eightDigits == c.compact && (!c.zoned || isSchemaDate(text)) && len(text) >= len("1/2/06") && (len(c.converters) == 1 || hasDateParts(text)) {
		for i := range c.converters {
			if m, err := c.converters[i].Moment(text, kind); err == nil && plausible(m, c.compact) {
				d.fits++
				if kind != format.Time {
					d.used |= 1 << i
				}
				if m.HasClock {
					d.clocks++
				}
				if m.HasOffset && !c.zoned {
					d.offsets++
				}
				return
			}
		}
	}
	d.count(false, text, at)
}

var schemaDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d(Z|[-+](0\d|1[0-4]):(00|30|45))?$`)

func isSchemaDate(text []byte) bool {
	return len(text) >= len(time.DateOnly) && text[4] == '-' && (len(text) == len(time.DateOnly) || schemaDate.Match(text))
}

// hasDateParts spares most names and amounts a trial of every layout: a date has three numbers, or two and a month's name.
func hasDateParts(text []byte) bool {
	const longestDate = 64
	numbers, named := 0, false
	for i, c := range text[:min(len(text), longestDate)] {
		if c-'0' <= 9 && (i == 0 || text[i-1]-'0' > 9) {
			numbers++
		}
		named = named || c >= 'A'
	}
	return numbers > 2 || numbers == 2 && named
}

// plausible keeps codes such as 4410-1-2 from passing for dates. Years 1 and 9999 stand for "none" in many systems.
func plausible(m convert.Moment, compact bool) bool {
	year := time.UnixMicro(m.Wall).UTC().Year()
	if compact {
		return year >= 1800 && year < 2200 || year == 9999
	}
	return year >= 1000 && year < 3000 || year == 1 || year == 9999
}

func (d *dates) merge(other *dates) {
	d.trial.merge(&other.trial)
	d.used, d.clocks, d.offsets = d.used|other.used, d.clocks+other.clocks, d.offsets+other.offsets
}

func (d *dates) layouts(c *calendar) []string {
	var used []string
	for i, layout := range c.layouts {
		if d.used&(1<<i) != 0 && layout != "" {
			used = append(used, layout)
		}
	}
	return used
}

func (d *dates) kind() schema.Kind {
	switch {
	case d.offsets > 0:
		return schema.TimestampTZ
	case d.clocks > 0:
		return schema.Timestamp
	}
	return schema.Date
}

// dateName is what makes eight digits a date.
var dateName = regexp.MustCompile(`(^|_)(dt|dob|day|dated|datum|fecha)(_|$)|date(_|$)|^date`)

// chooseDate reports whether the values are dates, even if the column has to stay text.
func (c *Column) chooseDate(rules conventions) bool {
	var fitting []int
	for i := range c.seen.dates {
		if c.seen.dates[i].all() && (!rules.calendars[i].compact || dateName.MatchString(c.Name)) {
			fitting = append(fitting, i)
		}
	}
	if len(fitting) == 0 {
		return false
	}
	// Unmistakable dates and full years leave the later calendars nothing to dispute.
	if fitting[0] == unmistakable {
		fitting = fitting[:1]
	} else if len(fitting) > 1 {
		ruledOut := map[string][]int{"mdy": {dayFirst, compactDayFirst}, "dmy": {monthFirst, compactMonthFirst}}[rules.dates]
		fitting = slices.DeleteFunc(fitting, func(i int) bool { return i == shortYear || slices.Contains(ruledOut, i) })
	}
	seen := &c.seen.dates[fitting[0]]
	layouts := seen.layouts(&rules.calendars[fitting[0]])
	line := func(calendar int) string {
		return "format: " + QuoteAll(c.seen.dates[calendar].layouts(&rules.calendars[calendar]))
	}
	declare := "declare it " + schema.Type{Kind: seen.kind()}.String()
	switch {
	case fitting[0] == shortYear:
		if slices.ContainsFunc(layouts, func(l string) bool { return strings.HasPrefix(l, "%d/") }) {
			layouts = slices.DeleteFunc(layouts, func(l string) bool { return strings.HasPrefix(l, "%m/") })
		}
		c.Remark = fmt.Sprintf("two-digit years, as in %q, do not give the century: for 1969 to 2068, %s and add format: %s",
			c.seen.first.text, declare, QuoteAll(layouts))
	case len(fitting) > 1 && line(fitting[0]) != line(fitting[1]):
		c.Remark = fmt.Sprintf("dates such as %q can be read two ways: %s and add %s or %s",
			c.seen.first.text, declare, line(fitting[0]), line(fitting[1]))
	case fitting[0] == zonedDay && !rules.xml:
		c.Remark = fmt.Sprintf("a date is followed by an offset or a time: if it is an offset, %s and add %s", declare, line(zonedDay))
	case seen.offsets > 0 && seen.offsets < seen.fits:
		c.Remark = "only some times have an offset: " + declare + " and set the source's timezone"
	default:
		c.Type.Kind, c.Formats = seen.kind(), layouts
	}
	return true
}

// QuoteAll spells texts as a YAML list, or one as itself.
func QuoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
