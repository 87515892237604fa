package events

import (
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/format/convert"
	"github.com/millrace/millrace/internal/format/json"
)

// The fields that are checked. Those up to emittedAt are required.
const (
	id = iota
	subject
	verb
	object
	emittedAt
	version
	data
)

var fieldNames = [...]string{"id", "subject", "verb", "object", "emitted_at", "version", "data"}

// noData stands for data that is absent or null, so that a schema's `required` decides.
var noData = format.Value{Text: []byte("{}"), Kind: format.JSON}

// checker judges events on one goroutine, and reuses its memory.
type checker struct {
	schemas schemas
	values  []format.Value
	decoder json.Decoder
	times   convert.Converter
}

// event returns the first flaw of an event whose envelope's selectors start at first.
func (c *checker) event(node format.Node, first int) error {
	var texts [data][]byte
	for field := range texts {
		value, err := c.one(node, first, field)
		if err != nil {
			return err
		}
		texts[field] = convert.Normalize(value.Text)
		if value.Kind == format.JSON {
			return flaw(field, value.Text, "is neither text nor a number")
		} else if len(texts[field]) == 0 && field != version {
			return flaw(field, nil, "is missing or empty, and every event needs it")
		}
	}
	if moment, err := c.times.Moment(texts[emittedAt], format.Time); err != nil || !moment.HasClock {
		return flaw(emittedAt, texts[emittedAt], "is not a time such as 2027-01-02T03:04:05Z")
	}
	rule, err := c.schemas.find(texts[verb], texts[version])
	if rule == nil {
		return err
	}
	value, err := c.one(node, first, data)
	if err != nil {
		return err
	} else if value.Text == nil {
		value = noData
	}
	decoded, err := c.decoder.Decode(value)
	if err != nil {
		return flaw(data, nil, err.Error())
	}
	if rule.shortcut.accepts(decoded) {
		return nil
	}
	err = rule.Validate(decoded)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return explain(invalid, decoded, rule.file)
	}
	return err
}

// one gives the zero Value for a field that is absent or null.
func (c *checker) one(node format.Node, first, field int) (format.Value, error) {
	switch c.values = node.Values(first+field, c.values[:0]); len(c.values) {
	case 0:
		return format.Value{}, nil
	case 1:
		return c.values[0], nil
	}
	return format.Value{}, flaw(field, nil, "is given more than once")
}

func flaw(field int, value []byte, reason string) error {
	return &format.FieldError{Field: fieldNames[field], Value: string(value), Reason: reason}
}
