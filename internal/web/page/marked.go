package page

import (
	"fmt"
	"html/template"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Marked shows raw bytes with a value marked: where it first stands alone, or else where it first occurs.
func Marked(raw any, value string) template.HTML {
	whole := text(raw)
	start := strings.Index(whole, value)
	if value == "" || start < 0 {
		return markRange(whole, 0, 0)
	}
	for from := start; from < len(whole); from++ {
		next := strings.Index(whole[from:], value)
		if next < 0 {
			break
		}
		from += next
		before, _ := utf8.DecodeLastRuneInString(whole[:from])
		after, _ := utf8.DecodeRuneInString(whole[from+len(value):])
		if !inWord(before) && !inWord(after) {
			start = from
			break
		}
	}
	return markRange(whole, start, start+len(value))
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// markRange shows raw bytes with raw[start:end] marked.
func markRange(raw string, start, end int) template.HTML {
	var out strings.Builder
	out.WriteString(`<pre class="raw" tabindex="0">`)
	writeVisible(&out, raw[:start])
	if start < end {
		out.WriteString("<mark>")
		writeVisible(&out, raw[start:end])
		out.WriteString("</mark>")
	}
	writeVisible(&out, raw[end:])
	return template.HTML(out.String() + "</pre>")
}

// writeVisible spells out invalid bytes and invisible characters, which are often the very cause of a failure.
func writeVisible(out *strings.Builder, raw string) {
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(out, `<span class="byte">\x%02x</span>`, raw[0])
		case unicode.IsPrint(r) || r == '\n' || r == '\r' || r == '\t':
			out.WriteString(escape(raw[:size]))
		default:
			fmt.Fprintf(out, `<span class="byte">%U</span>`, r)
		}
		raw = raw[size:]
	}
}
