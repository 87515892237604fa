package config

import "reflect"

// textOf returns the string of an option that is free text. Numbers, booleans and checked names have none.
func textOf(option reflect.Value) *string {
	switch target := option.Addr().Interface().(type) {
	case *string:
		return target
	case *Text:
		return &target.Value
	case *Nullable:
		return &target.Text
	case *File:
		return &target.Path
	case *Folder:
		return &target.Path
	}
	return nil
}

// FillIn completes options that were decoded with Env.AsWritten, to which it is given a pointer.
func FillIn(options any, value func(name string) string) {
	fillIn(reflect.ValueOf(options), value)
}

func fillIn(option reflect.Value, value func(name string) string) {
	if option = reflect.Indirect(option); !option.IsValid() {
		return
	}
	if text := textOf(option); text != nil {
		*text = substitute(*text, value)
		return
	}
	switch classOf(option.Type()) {
	case classOptions:
		for _, o := range optionsOf(option.Type()) {
			fillIn(option.FieldByIndex(o.Index), value)
		}
	case classList:
		for _, item := range option.Seq2() {
			fillIn(item, value)
		}
	case classMap:
		for _, entry := range option.Seq2() {
			fillIn(entry.FieldByName("Value"), value)
		}
	}
}
