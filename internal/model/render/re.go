package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/millrace/millrace/internal/jinja"
)

// reFlags are Python's flags, by the letters that Go gives them.
var reFlags = map[string]int64{"i": 2, "m": 8, "s": 16}

// reMethods are the parameters of each function after its pattern.
var reMethods = map[string]string{
	"match": "string", "search": "string", "fullmatch": "string", "findall": "string",
	"split": "string, maxsplit?", "sub": "repl, string, count?",
}

func (e *env) reModule() attributes {
	members := map[string]any{
		"I": reFlags["i"], "IGNORECASE": reFlags["i"], "M": reFlags["m"], "MULTILINE": reFlags["m"], "S": reFlags["s"], "DOTALL": reFlags["s"],
		"escape":  function("re.escape(pattern)", func(v []any) (any, error) { return regexp.QuoteMeta(jinja.String(v[0])), nil }),
		"compile": function("re.compile(pattern, flags?)", func(v []any) (any, error) { return compilePattern(v[0], v[1]) }),
	}
	for name, parameters := range reMethods {
		members[name] = function("re."+name+"(pattern, "+parameters+", flags?)", func(v []any) (any, error) {
			p, err := compilePattern(v[0], v[len(v)-1])
			if err != nil {
				return nil, err
			}
			return p.apply(name, v[1:])
		})
	}
	return e.module("modules.re", members)
}

type pattern struct{ re *regexp.Regexp }

// unicodeClasses are the insides of brackets that match what Python's escapes do. Go's own know only ASCII.
var unicodeClasses = map[string]string{
	`\d`: `\p{Nd}`, `\D`: `\P{Nd}`, `\s`: `\s\v\x85\pZ`, `\S`: `\pL\pM\pN\pP\pS\p{Cf}\p{Co}\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f`,
	`\w`: `\pL\pN_`, `\W`: `\pM\pS\pZ\pC\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}`,
}

var (
	escapeOrClass = regexp.MustCompile(`(?s)\\.|\[\^?\]?(?:\\.|[^\\\]])*\]`)
	escapePair    = regexp.MustCompile(`(?s)\\.`)
)

func fromPython(expression string) string {
	return escapeOrClass.ReplaceAllStringFunc(expression, func(part string) string {
		switch {
		case part == `\Z`:
			return `\z`
		case part == `\S`:
			return "[^" + unicodeClasses[`\s`] + "]"
		case unicodeClasses[part] != "":
			return "[" + unicodeClasses[part] + "]"
		}
		return escapePair.ReplaceAllStringFunc(part, func(pair string) string { return cmp.Or(unicodeClasses[pair], pair) })
	})
}

func compilePattern(text, flags any) (pattern, error) {
	if compiled, ok := text.(pattern); ok {
		return compiled, nil
	}
	expression := fromPython(jinja.String(text))
	bits, _ := flags.(int64)
	for letter, bit := range reFlags {
		if bits&bit != 0 {
			expression = "(?" + letter + ")" + expression
		}
	}
	re, err := regexp.Compile(expression)
	if err != nil {
		return pattern{}, fmt.Errorf("%w (lookaround and backreferences are not supported)", err)
	}
	return pattern{re}, nil
}

func (p pattern) Attr(name string) (any, bool) {
	parameters, ok := reMethods[name]
	return function(name+"("+parameters+")", func(v []any) (any, error) { return p.apply(name, v) }), ok
}

func (p pattern) apply(method string, v []any) (any, error) {
	text := jinja.String(v[0])
	switch method {
	case "sub":
		return p.substitute(text, jinja.String(v[1]), v[2]), nil
	case "split":
		parts, end := jinja.NewList(), 0
		for _, m := range p.matches(text, v[1]) {
			parts.Items = append(append(parts.Items, text[end:m.spans[0]]), m.groups(nil)...)
			end = m.spans[1]
		}
		parts.Items = append(parts.Items, text[end:])
		return parts, nil
	case "findall":
		return listOf(p.matches(text, nil), func(m match) any {
			if groups := m.groups(""); len(groups) > 1 {
				return tuple(groups...)
			}
			return orEmpty(m.group(int64(p.re.NumSubexp())))
		}), nil
	}
	anchors := map[string]string{"search": "%s", "match": `\A(?:%s)`, "fullmatch": `\A(?:%s)\z`}
	anchored, err := compilePattern(fmt.Sprintf(anchors[method], p.re), nil)
	if err != nil {
		return nil, err
	}
	if found := anchored.matches(text, int64(1)); len(found) > 0 {
		return found[0], nil
	}
	return nil, nil
}

func (p pattern) matches(text string, limit any) []match {
	count, _ := limit.(int64)
	if count == 0 {
		count = -1
	}
	var found []match
	for _, spans := range p.re.FindAllStringSubmatchIndex(text, int(count)) {
		found = append(found, match{p.re, text, spans})
	}
	return found
}

var (
	groupReference = regexp.MustCompile(`\\(?:(\d\d?)|g<(\w+)>|[nt\\])`)
	plainEscapes   = map[string]string{`\n`: "\n", `\t`: "\t", `\\`: `\`}
)

func (p pattern) substitute(replacement, text string, limit any) string {
	template := groupReference.ReplaceAllStringFunc(strings.ReplaceAll(replacement, "$", "$$"), func(escape string) string {
		if plain, ok := plainEscapes[escape]; ok {
			return plain
		}
		return groupReference.ReplaceAllString(escape, "$${${1}${2}}")
	})
	var result []byte
	end := 0
	for _, m := range p.matches(text, limit) {
		result = p.re.ExpandString(append(result, text[end:m.spans[0]]...), template, text, m.spans)
		end = m.spans[1]
	}
	return string(result) + text[end:]
}

type match struct {
	re    *regexp.Regexp
	text  string
	spans []int
}

// group is None for one that took no part in the match.
func (m match) group(key any) any {
	index, _ := key.(int64)
	if name, named := key.(string); named {
		index = int64(m.re.SubexpIndex(name))
	}
	if index < 0 || int(index) > m.re.NumSubexp() || m.spans[2*index] < 0 {
		return nil
	}
	return m.text[m.spans[2*index]:m.spans[2*index+1]]
}

func (m match) groups(absent any) []any {
	groups := make([]any, m.re.NumSubexp())
	for i := range groups {
		if groups[i] = m.group(int64(i + 1)); groups[i] == nil {
			groups[i] = absent
		}
	}
	return groups
}

func (m match) Items() []any { return append([]any{m.group(nil)}, m.groups(nil)...) }

func (m match) Attr(name string) (any, bool) {
	switch name {
	case "group":
		return function("group(group?)", func(v []any) (any, error) { return m.group(v[0]), nil }), true
	case "groups":
		return constant(tuple(m.groups(nil)...)), true
	}
	return m.group(name), m.re.SubexpIndex(name) >= 0
}
