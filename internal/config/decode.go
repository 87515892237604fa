package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/frozen"
)

// Env is what decoding knows of its surroundings. The zero value works.
type Env struct {
	// Dir is the folder to which a File's path is relative.
	Dir string
	// Files reads the files that options name.
	Files *frozen.Files
	// Secrets is told each variable that is read.
	Secrets *Secrets
	// Unset receives the variables found missing under a deferred option. If it is nil they are errors.
	Unset *Problems
	// AsWritten leaves each ${NAME} in free text for FillIn, and so skips the Validate methods.
	AsWritten bool
}

// Decode fills the value that into points to from a YAML file's data, and reports all its mistakes together.
func Decode(file string, data []byte, into any, env Env) error {
	node, err := Parse(file, data)
	if err != nil {
		return err
	}
	return node.Decode(into, env)
}

// Decode fills the value that into points to.
func (n *Node) Decode(into any, env Env) error {
	d := decoder{env: env}
	d.value(n, reflect.ValueOf(into).Elem(), "the file", nil)
	d.problems.Redact(env.Secrets)
	return d.problems.Err()
}

type decoder struct {
	env      Env
	problems Problems
	// deferring holds within a deferred option, and deferred counts the variables missed there.
	deferring bool
	deferred  int
}

// value decodes node, which messages call name.
func (d *decoder) value(node *Node, into reflect.Value, name string, enum []string) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch classOf(into.Type()) {
	case classVerbatim:
		into.Set(reflect.ValueOf(*node))
	case classOptions:
		d.options(node, into, name)
	case classMap:
		d.userMap(node, into, name)
	case classList:
		d.list(node, into, name, enum)
	default:
		d.scalar(node, into, name, enum)
	}
}

func (d *decoder) list(node *Node, into reflect.Value, name string, enum []string) {
	items := node.items
	if node.kind != listNode {
		items = []*Node{node}
	}
	if len(items) > 0 {
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	}
	for i, item := range items {
		d.value(item, into.Index(i), name, enum)
	}
}

func (d *decoder) userMap(node *Node, into reflect.Value, name string) {
	if node.kind != mapNode && node.kind != nullNode {
		d.problems.Addf(node.At, "%s takes a map of names to values, not %s", name, node.describe())
	}
	for _, e := range node.entries {
		value := reflect.New(itemOf(into.Type())).Elem()
		d.value(e.value, value, e.key, nil)
		if into.Kind() == reflect.Map {
			if into.IsNil() {
				into.Set(reflect.MakeMap(into.Type()))
			}
			into.SetMapIndex(reflect.ValueOf(e.key), value)
			continue
		}
		item := reflect.New(into.Type().Elem()).Elem()
		item.FieldByName("Key").SetString(e.key)
		item.FieldByName("Value").Set(value)
		setPlace(item, e.at)
		into.Set(reflect.Append(into, item))
	}
}

func (d *decoder) options(node *Node, into reflect.Value, name string) {
	before := d.problems.Len() + d.deferred
	options := optionsOf(into.Type())
	setPlace(into, node.At)
	if node = d.longForm(node, into.Type(), options, name); node == nil {
		return
	}
	keys, understood := keysOf(options), true
	for _, e := range node.entries {
		if !slices.Contains(keys, e.key) {
			d.problems.Addf(e.at, "unknown key %q: %s", e.key, Hint(e.key, keys))
			understood = false
		}
	}
	if isOneOf(into.Type()) && understood {
		node = d.choose(node, options, name)
	}
	for _, o := range options {
		// A misspelt key is one mistake, not also a missing one.
		if !d.option(node, o, into.FieldByIndex(o.Index)) && o.is("required") && understood {
			d.problems.Addf(node.At, "%s needs %q", name, o.key)
		}
	}
	if d.problems.Len()+d.deferred == before && !d.env.AsWritten {
		d.validate(into, node.At)
	}
}

// longForm returns the map that node stands for, or nil after reporting that it stands for none.
func (d *decoder) longForm(node *Node, t reflect.Type, options []option, name string) *Node {
	if node.kind == mapNode || node.absent() {
		return node
	}
	only := entry{at: node.At, value: node}
	if short, ok := shortOf(options); ok {
		only.key = short.key
	} else if isOneOf(t) && node.kind == scalarNode {
		only.key, only.value = node.text, &Node{At: node.At}
	} else {
		d.problems.Addf(node.At, "%s takes a map with keys from %s; not %s", name, strings.Join(keysOf(options), ", "), node.describe())
		return nil
	}
	return &Node{At: node.At, kind: mapNode, entries: []entry{only}}
}

// option fills one field from its struct's map, and reports whether it was given.
func (d *decoder) option(parent *Node, o option, into reflect.Value) bool {
	node := parent.Get(o.key)
	nullCounts := classOf(o.Type) == classOptions || o.Type == nullableType
	if node == nil || (node.absent() && !nullCounts) {
		d.applyDefault(o, into, parent.At)
		return false
	}
	if o.is("deferred") && d.env.Unset != nil && !d.deferring {
		d.deferring = true
		defer func() { d.deferring = false }()
	}
	d.value(node, into, o.key, o.enum())
	return true
}

func (d *decoder) applyDefault(o option, into reflect.Value, at Pos) {
	if text, ok := o.Tag.Lookup("default"); ok {
		d.value(&Node{At: at, kind: scalarNode, text: text}, into, o.key, nil)
	} else if classOf(o.Type) == classOptions && into.Kind() == reflect.Struct {
		for _, inner := range optionsOf(o.Type) {
			d.applyDefault(inner, into.FieldByIndex(inner.Index), at)
		}
	}
}

// choose checks that a OneOf has one kind, and moves out the shared options written inside it.
func (d *decoder) choose(node *Node, options []option, name string) *Node {
	kinds, shared := kindsOf(options)
	chosen := node.Without(keysOf(shared)...).entries
	if len(chosen) != 1 {
		d.problems.Addf(node.At, "%s needs exactly one of %s", name, strings.Join(keysOf(kinds), ", "))
		return node
	}
	kind := chosen[0]
	for _, o := range shared {
		i := kind.value.index(o.key)
		if i < 0 {
			continue
		}
		inside, beside := kind.value.entries[i], node.index(o.key)
		kind.value = kind.value.Without(o.key)
		if beside < 0 || node.entries[beside].inherited {
			node = node.Without(o.key)
			node.entries = append(node.entries, inside)
		} else if !kind.inherited && !inside.inherited {
			d.problems.Addf(inside.at, "%q is given twice, here and on line %d", o.key, node.entries[beside].at.Line)
		}
	}
	node = node.Without(kind.key)
	node.entries = append(node.entries, kind)
	return node
}

func (d *decoder) validate(filled reflect.Value, at Pos) {
	if validator, ok := filled.Addr().Interface().(interface{ Validate() error }); ok {
		d.problems.Add(at, validator.Validate())
	}
}
