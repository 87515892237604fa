package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type stringMethod = func(string, Args) any

var stringMethods = map[string]stringMethod{
	"lower":        converting(strings.ToLower),
	"casefold":     converting(func(s string) string { return strings.ToLower(upper(s)) }),
	"upper":        converting(upper),
	"capitalize":   converting(capitalize),
	"title":        converting(func(s string) string { return title(s, unicode.IsLetter) }),
	"swapcase":     converting(func(s string) string { return strings.Map(swapCase, s) }),
	"strip":        stripping(strings.TrimFunc),
	"lstrip":       stripping(strings.TrimLeftFunc),
	"rstrip":       stripping(strings.TrimRightFunc),
	"removeprefix": func(s string, a Args) any { return strings.TrimPrefix(s, a.text(0, "prefix")) },
	"removesuffix": func(s string, a Args) any { return strings.TrimSuffix(s, a.text(0, "suffix")) },
	"startswith":   matching(strings.HasPrefix),
	"endswith":     matching(strings.HasSuffix),
	"find":         finding(strings.Index, false),
	"rfind":        finding(strings.LastIndex, false),
	"index":        finding(strings.Index, true),
	"rindex":       finding(strings.LastIndex, true),
	"count":        func(s string, a Args) any { return int64(strings.Count(window(s, a), a.text(0, "sub"))) },
	"replace": func(s string, a Args) any {
		return replace(s, a.text(0, "old"), a.text(1, "new"), a.number(2, "count", -1))
	},
	"split": func(s string, a Args) any {
		return stringList(split(s, a.or(0, "sep", nil), a.number(1, "maxsplit", -1)))
	},
	"rsplit":     rsplit,
	"splitlines": func(s string, a Args) any { return stringList(splitLines(s, a.flag(0, "keepends"))) },
	"partition": func(s string, a Args) any {
		if before, after, found := strings.Cut(s, a.text(0, "sep")); found {
			return tuple(before, a.text(0, "sep"), after)
		}
		return tuple(s, "", "")
	},
	"rpartition": func(s string, a Args) any {
		separator := a.text(0, "sep")
		if i := strings.LastIndex(s, separator); i >= 0 {
			return tuple(s[:i], separator, s[i+len(separator):])
		}
		return tuple("", "", s)
	},
	"join":  func(s string, a Args) any { return join(iterate(a.need(0, "iterable")), s, needString) },
	"ljust": padding('<'),
	"rjust": padding('>'),
	"center": func(s string, a Args) any {
		return center(s, needInt(a.need(0, "width")), needString(a.or(1, "fillchar", " ")))
	},
	"zfill":        func(s string, a Args) any { return pad(s, needInt(a.need(0, "width")), "0", '=') },
	"isdigit":      consisting(unicode.IsDigit),
	"isdecimal":    consisting(unicode.IsDigit),
	"isnumeric":    consisting(unicode.IsNumber),
	"isalpha":      consisting(unicode.IsLetter),
	"isspace":      consisting(unicode.IsSpace),
	"isalnum":      consisting(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
	"isascii":      func(s string, _ Args) any { return len(s) == utf8.RuneCountInString(s) },
	"isidentifier": func(s string, _ Args) any { return s != "" && prefixWhile(s, inName) == s && !isDigit(rune(s[0])) },
	"islower":      func(s string, _ Args) any { return isLower(s) },
	"isupper":      func(s string, _ Args) any { return isUpper(s) },
}

func converting(convert func(string) string) stringMethod {
	return func(s string, _ Args) any { return convert(s) }
}

func consisting(of func(rune) bool) stringMethod {
	return func(s string, _ Args) any { return s != "" && prefixWhile(s, of) == s }
}

func stripping(trim func(string, func(rune) bool) string) stringMethod {
	return func(s string, a Args) any {
		if a.or(0, "chars", nil) == nil {
			return trim(s, unicode.IsSpace)
		}
		chars := a.text(0, "chars")
		return trim(s, func(r rune) bool { return strings.ContainsRune(chars, r) })
	}
}

// window applies the start and end arguments of a search.
func window(s string, a Args) string {
	if len(a.Positional) < 2 {
		return s
	}
	return String(slice(s, a.Positional[1], a.or(2, "end", nil), nil))
}

func matching(has func(s, affix string) bool) stringMethod {
	return func(s string, a Args) any {
		affixes, ok := a.need(0, "affix").(*List)
		if !ok {
			affixes = tuple(a.need(0, "affix"))
		}
		return slices.ContainsFunc(affixes.Items, func(affix any) bool { return has(window(s, a), needString(affix)) })
	}
}

func finding(index func(s, sub string) int, required bool) stringMethod {
	return func(s string, a Args) any {
		part := window(s, a)
		if i := index(part, a.text(0, "sub")); i >= 0 {
			skipped := sliceOf([]rune(s), nil, int64(a.number(1, "start", 0)), nil)
			return int64(len(skipped) + utf8.RuneCountInString(part[:i]))
		}
		if required {
			panic(failf("%s is not in the string", Repr(a.text(0, "sub"))))
		}
		return int64(-1)
	}
}

func padding(align byte) stringMethod {
	return func(s string, a Args) any {
		return pad(s, needInt(a.need(0, "width")), needString(a.or(1, "fillchar", " ")), align)
	}
}

func upper(s string) string { return strings.ToUpper(strings.ReplaceAll(s, "ß", "SS")) }
func isLower(s string) bool { return s == strings.ToLower(s) && s != upper(s) }
func isUpper(s string) bool { return s == upper(s) && s != strings.ToLower(s) }

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func capitalize(s string) string { return title(s, func(rune) bool { return true }) }

func title(s string, inWord func(rune) bool) string {
	within := false
	return strings.Map(func(r rune) rune {
		continues := within
		if within = inWord(r); continues {
			return unicode.ToLower(r)
		}
		return unicode.ToTitle(r)
	}, s)
}

func replace(s, old, with string, count int) string {
	if found := strings.Count(s, old); count < 0 || count > found {
		count = found
	}
	checkText(len(s) + count*(len(with)-len(old)))
	return strings.Replace(s, old, with, count)
}

func join(items []any, separator string, text func(any) string) string {
	var b strings.Builder
	for i, item := range items {
		if i > 0 {
			b.WriteString(separator)
		}
		b.WriteString(text(item))
		checkText(b.Len())
	}
	return b.String()
}

func split(s string, separator any, limit int) (parts []string) {
	if limit < 0 || limit > maxItems {
		limit = maxItems
	}
	switch separator {
	case "":
		panic(failf("cannot split on an empty separator"))
	case nil:
		for s = strings.TrimLeftFunc(s, unicode.IsSpace); s != ""; s = strings.TrimLeftFunc(s, unicode.IsSpace) {
			word := s
			if len(parts) < limit {
				word = prefixWhile(s, func(r rune) bool { return !unicode.IsSpace(r) })
			}
			parts, s = append(parts, word), s[len(word):]
		}
	default:
		parts = strings.SplitN(s, needString(separator), limit+1)
	}
	checkItems(len(parts))
	return parts
}

func reversed(s string) string { return String(slice(s, nil, nil, int64(-1))) }

func rsplit(s string, a Args) any {
	separator := a.or(0, "sep", nil)
	if separator != nil {
		separator = reversed(needString(separator))
	}
	parts := split(reversed(s), separator, a.number(1, "maxsplit", -1))
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = reversed(part)
	}
	return stringList(parts)
}

func splitLines(s string, keepEnds bool) (lines []string) {
	for line := range strings.Lines(s) {
		if !keepEnds {
			line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		}
		lines = append(lines, line)
		checkItems(len(lines))
	}
	return lines
}

// pad aligns as in Python's format specifications, where '=' pads after the sign.
func pad(s string, width int, fill string, align byte) string {
	missing := max(width, 0) - utf8.RuneCountInString(s)
	switch {
	case align == '<':
		return s + repeat(fill, missing)
	case align == '^':
		return repeat(fill, missing/2) + s + repeat(fill, missing-missing/2)
	case align == '=' && strings.IndexAny(s, "+-") == 0:
		return s[:1] + repeat(fill, missing) + s[1:]
	}
	return repeat(fill, missing) + s
}

// center differs from '^' in where it puts an odd space.
func center(s string, width int, fill string) string {
	missing := max(max(width, 0)-utf8.RuneCountInString(s), 0)
	return pad(repeat(fill, missing/2+(missing&width&1))+s, width, fill, '<')
}
