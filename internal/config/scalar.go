package config

import (
	"encoding"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var variable = regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// substitute replaces each ${NAME} with its value, and $${ with ${.
func substitute(text string, value func(name string) string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		return value(match[2 : len(match)-1])
	})
}

// expand fills in ${NAME}. One that is unset is left as written, and the text is then not complete.
func (d *decoder) expand(node *Node) (text string, complete bool) {
	complete = true
	text = substitute(node.text, func(name string) string {
		if value, set := os.LookupEnv(name); set {
			d.env.Secrets.Remember(name, value)
			return value
		}
		complete = false
		problems := &d.problems
		if d.deferring {
			problems = d.env.Unset
			d.deferred++
		}
		problems.Addf(node.At, "the environment variable %s is not set", name)
		return "${" + name + "}"
	})
	return text, complete
}

func (d *decoder) scalar(node *Node, into reflect.Value, name string, enum []string) {
	if node.kind >= listNode {
		d.problems.Addf(node.At, "%s takes a single value, not %s: if it is text, put it in quotes", name, node.describe())
		return
	}
	if into.Type() == nullableType && node.kind == nullNode {
		into.Set(reflect.ValueOf(Nullable{Set: true, Null: true}))
		return
	}
	text, complete := d.expand(node)
	if complete && enum != nil && !slices.Contains(enum, text) {
		d.problems.Addf(node.At, "%s cannot be %q: %s", name, text, Hint(text, enum))
		return
	}
	if err := d.set(into, text); err != nil && complete {
		d.problems.Addf(node.At, "%s: %v", name, err)
	}
	if written := textOf(into); written != nil && d.env.AsWritten {
		*written = node.text
	}
	setPlace(into, node.At)
}

func (d *decoder) set(into reflect.Value, text string) (err error) {
	switch target := into.Addr().Interface().(type) {
	case *Nullable:
		*target = Nullable{Set: true, Text: text}
	case *File:
		target.Path = text
		target.Content, err = d.env.Files.ReadFile(d.env.resolve(text))
	case *Folder:
		if target.Path = text; text != "" {
			return target.read(d.env, "")
		}
	case *time.Duration:
		if *target, err = time.ParseDuration(text); err != nil {
			return fmt.Errorf("%q is not a length of time, such as 30s, 5m or 24h", text)
		}
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	default:
		return setBasic(into, text)
	}
	return err
}

func setBasic(into reflect.Value, text string) error {
	switch classOf(into.Type()) {
	case classBoolean:
		word := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(text))
		if word < 0 {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		into.SetBool(word%2 == 1)
	case classInteger:
		number, err := strconv.ParseInt(text, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		into.SetInt(number)
	case classNumber:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
		into.SetFloat(number)
	default:
		into.SetString(text)
	}
	return nil
}

// setPlace fills a struct's Pos fields, and those of the structs that it embeds.
func setPlace(into reflect.Value, at Pos) {
	if into.Kind() != reflect.Struct {
		return
	}
	for i := range into.NumField() {
		if field := into.Field(i); field.Type() == posType && field.CanSet() {
			field.Set(reflect.ValueOf(at))
		} else if into.Type().Field(i).Anonymous {
			setPlace(field, at)
		}
	}
}
