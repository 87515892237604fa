package page

import "html/template"

// funcs are the functions of every template. Each is described where it is defined.
var funcs = template.FuncMap{
	"number":   Number,   // 1,234,567.5
	"money":    Money,    // 1,234.50
	"bytes":    Bytes,    // 1.2 MB
	"plural":   Plural,   // {{plural .N "record"}}
	"label":    Label,    // client_name → Client name
	"truncate": Truncate, // {{.Text | truncate 80}}
	"duration": Duration, // 1m 5s
	"ago":      Ago,      // 5 minutes ago, in 2 hours, never
	"time":     Time,     // 4 Jan 2027, 12:05 UTC
	"path":     Path,     // {{path "/records" .Index .ID}}
	"query":    Query,    // {{query "/search" "q" .Text "index" .Index}}
	"external": External, // A link to a publisher's page, or text if it is no web address.

	"badge":     Badge,     // {{badge "held"}}
	"prose":     Prose,     // {{prose .Error}}
	"empty":     Empty,     // {{empty "No runs yet" "Start one with `millrace run`."}}
	"pager":     Pages,     // {{pager .Pager}}
	"facet":     FacetList, // {{facet .Facet}}
	"marked":    Marked,    // {{marked .Raw .BadValue}}
	"diff":      Diff,      // {{diff .Before .After}}
	"bars":      Bars,      // {{bars "Amount by year" .Points}}
	"sparkline": Sparkline, // {{sparkline "Records by run" .Points}}
	"line":      Line,      // {{line "Rows by run" .Points}}
}
