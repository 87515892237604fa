package page

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/figure"
)

// text spells a value without an exponent. Nil is empty.
func text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case []byte:
		return string(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func float(value any) float64 {
	f, _ := strconv.ParseFloat(text(value), 64) // What is no number counts as 0.
	return f
}

// Number is [figure.Number] of any number, or of a decimal held as text.
func Number(value any) string { return figure.Number(text(value)) }

// Money is [figure.Money] of the same. A float is rounded to two decimals.
func Money(value any) string {
	if f, ok := value.(float64); ok {
		value = strconv.FormatFloat(f, 'f', 2, 64)
	}
	return figure.Money(text(value))
}

// Compact rounds a number to three digits: 1.25M.
func Compact(value any) string {
	f := float(strconv.FormatFloat(float(value), 'e', 2, 64))
	suffix := ""
	for _, larger := range []string{"k", "M", "B", "T"} {
		if math.Abs(f) >= 1000 {
			f, suffix = f/1000, larger
		}
	}
	return text(float(strconv.FormatFloat(f, 'e', 2, 64))) + suffix
}

// Bytes spells a size.
func Bytes(size any) string { return humanize.Bytes(uint64(max(0, float(size)))) }

// Plural counts a noun: "1 record", "1,200 records". An irregular plural is given after the noun.
func Plural(count any, noun string, irregular ...string) string {
	number := Number(count)
	switch {
	case number == "1":
		return "1 " + noun
	case len(irregular) > 0:
		return number + " " + irregular[0]
	}
	return number + " " + noun + "s"
}

// Label turns the name of a column into a heading.
func Label(name string) string {
	words := strings.Fields(strings.ReplaceAll(name, "_", " "))
	for i, word := range words {
		if word == "id" || word == "url" {
			words[i] = strings.ToUpper(word)
		}
	}
	name = strings.Join(words, " ")
	if name == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

// Truncate keeps the first characters of a text.
func Truncate(limit int, value any) string {
	whole := text(value)
	for at := range whole {
		if limit--; limit < 0 {
			return whole[:at] + "…"
		}
	}
	return whole
}

// Duration spells a length of time in at most two units.
func Duration(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case seconds < 60:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds%3600/60)
	}
}

const fullTime = "2 Jan 2006, 15:04 UTC"

// Ago says how far off a time is, past or future, with the exact time as a tooltip.
func Ago(t time.Time) template.HTML {
	distance := strings.TrimSpace(humanize.RelTime(t, time.Now(), "", ""))
	switch until := time.Until(t); {
	case until > time.Second:
		return timeElement(t, "in "+distance)
	case until > -10*time.Second:
		return timeElement(t, "just now")
	}
	return timeElement(t, distance+" ago")
}

// Time spells a moment in UTC.
func Time(t time.Time) template.HTML { return timeElement(t, t.UTC().Format(fullTime)) }

func timeElement(t time.Time, shown string) template.HTML {
	if t.IsZero() {
		return `<span class="muted">never</span>`
	}
	t = t.UTC()
	return template.HTML(`<time datetime="` + t.Format(time.RFC3339) + `" title="` + t.Format(fullTime) + `">` + shown + `</time>`)
}
