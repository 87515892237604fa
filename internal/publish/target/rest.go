package target

import (
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/schema"
)

// RestFinder finds the text that Layout.Rest stands for. A nil one finds none.
type RestFinder struct{ described map[string]bool }

// RestFinder returns nil unless Rest is set.
func (l Layout) RestFinder() *RestFinder {
	if !l.Rest {
		return nil
	}
	f := &RestFinder{described: map[string]bool{}}
	for _, field := range l.Fields {
		f.described[field.Path] = field.Type.Kind != schema.JSON
	}
	return f
}

// Each visits the strings of a document that no column's type describes, but for _rid.
// What it passes is valid during the visit only.
func (f *RestFinder) Each(document []byte, visit func(path []byte, text gjson.Result)) {
	if f != nil {
		f.walk(make([]byte, 0, 128), gjson.Parse(unsafe.String(unsafe.SliceData(document), len(document))), visit)
	}
}

func (f *RestFinder) walk(path []byte, value gjson.Result, visit func([]byte, gjson.Result)) {
	if value.Type == gjson.String && !f.described[string(path)] && !IsRID(unsafe.String(unsafe.SliceData(path), len(path))) {
		visit(path, value)
	}
	if value.Type != gjson.JSON {
		return
	}
	object := value.IsObject()
	if object && len(path) > 0 {
		path = append(path, '.')
	}
	value.ForEach(func(key, item gjson.Result) bool {
		if object {
			f.walk(append(path, key.Str...), item, visit)
		} else {
			f.walk(path, item, visit)
		}
		return true
	})
}
