package elastic

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/internal/publish/target"
)

// restField is added to a document, with the text that the layout's Rest stands for. Mapping that text where it lies
// would take guessed types, and hiding the copy would have the server write the document anew, rounding its numbers.
// A name that starts with an underscore would be left out of a search of all fields.
const restField = "millrace_text"

// reserved has restField, and the names that one engine or the other refuses at the top of a document.
var reserved = map[string]bool{
	restField: true,

	"_id": true, "_index": true, "_source": true, "_type": true, "_routing": true, "_version": true, "_seq_no": true,
	"_primary_term": true, "_field_names": true, "_ignored": true, "_nested_path": true, "_doc_count": true,
	"_feature": true, "_size": true, "_tier": true, "_tsid": true, "_index_mode": true, "_data_stream_timestamp": true,
	"_ignored_source": true, "_ts_routing_hash": true, "_inference_fields": true,
}

// sizeOf is about the size of a request.
func sizeOf(changes []target.Change) (size int) {
	for _, change := range changes {
		size += len(`{"delete":{"_id":""}}`+"\n\n") + len(change.ID) + len(change.Body)
	}
	return size
}

// encode makes the body of a bulk request.
func encode(changes []target.Change, rest *target.RestFinder) []byte {
	out := make([]byte, 0, sizeOf(changes))
	for _, change := range changes {
		if change.Body == nil {
			out = append(out, `{"delete":{"_id":`...)
		} else {
			out = append(out, `{"index":{"_id":`...)
		}
		out = append(appendID(out, change.ID), "}}\n"...)
		if change.Body != nil {
			out = append(appendRest(appendBody(out, change.Body), change.Body, rest), '\n')
		}
	}
	return out
}

// appendRest adds restField to the body that out ends with, if there is anything to put in it.
func appendRest(out, body []byte, rest *target.RestFinder) []byte {
	found := false
	rest.Each(body, func(_ []byte, text gjson.Result) {
		if found {
			out = append(out, ',')
		} else {
			out, found = append(out[:bytes.LastIndexByte(out, '}')], `,"`+restField+`":[`...), true
		}
		out = append(out, text.Raw...)
	})
	if found {
		out = append(out, "]}"...)
	}
	return out
}

func appendID(out []byte, id string) []byte {
	if strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		quoted, _ := json.Marshal(id)
		return append(out, quoted...)
	}
	return append(append(append(out, '"'), id...), '"')
}

// appendBody ends each reserved name at the top of the document with an underscore.
func appendBody(out, body []byte) []byte {
	if !mentionsReserved(body) {
		return append(out, body...)
	}
	depth, copied := 0, 0
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			start := i + 1
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
			if depth == 1 && i < len(body) && reserved[string(body[start:i])] && bytes.HasPrefix(bytes.TrimSpace(body[i+1:]), []byte(":")) {
				out, copied = append(append(out, body[copied:i]...), '_'), i
			}
		}
	}
	return append(out, body[copied:]...)
}

// mentionsReserved spares most documents a scan of every byte.
func mentionsReserved(body []byte) bool {
	for from := 0; ; from++ {
		i := bytes.IndexByte(body[from:], '_')
		if i < 0 {
			return bytes.Contains(body, []byte(restField))
		}
		if from += i; from > 0 && body[from-1] == '"' {
			if name, _, _ := bytes.Cut(body[from:], []byte(`"`)); reserved[string(name)] {
				return true
			}
		}
	}
}
