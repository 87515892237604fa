package page

import (
	"bytes"
	"fmt"
	"html"
)

// Section is an entry of the navigation.
type Section = string

// The sections.
const (
	Overview Section = "overview"
	Runs     Section = "runs"
	Failures Section = "failures"
	Catalog  Section = "catalog"
	Search   Section = "search"
	Watches  Section = "watches"
)

var navigation = []struct {
	section    Section
	label, url string
}{
	{Overview, "Overview", "/"},
	{Runs, "Runs", "/runs"},
	{Failures, "Failures", "/failures"},
	{Catalog, "Catalog", "/catalog"},
	{Search, "Search", "/search"},
	{Watches, "Watches", "/watches"},
}

func escape(text string) string { return html.EscapeString(text) }

var documentStart = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="` + staticURL("icon.svg") + `">
<link rel="stylesheet" href="` + staticURL("style.css") + `">
<script type="module" src="` + staticURL("page.js") + `"></script>
`

// writeHead writes all that comes before a page's content. It is no template, because every request pays for it.
func writeHead(out *bytes.Buffer, p Page, v Viewer) {
	out.WriteString(documentStart)
	if p.Feed != "" {
		fmt.Fprintf(out, `<link rel="alternate" type="application/atom+xml" href="%s">`, href(p.Feed))
	}
	home := "/search"
	if v.Operator {
		home = "/"
	}
	fmt.Fprintf(out, `<title>%s · Millrace</title>
</head>
<body>
<a class="skip" href="#main">Skip to content</a>
<header class="site"><a class="brand" href="%s">Millrace</a>`, escape(p.Title), home)
	if v.Operator || v.Public {
		writeNavigation(out, p, v)
	}
	out.WriteString("</header>\n<main id=\"main\" tabindex=\"-1\">\n")
	if v.Operator && v.Problem != "" {
		fmt.Fprintf(out, `<div class="notice warn" role="alert"><strong>The last edit of the project has a mistake, `+
			`so the version before it is still in force.</strong><pre>%s</pre></div>`, escape(v.Problem))
	}
}

func writeNavigation(out *bytes.Buffer, p Page, v Viewer) {
	out.WriteString(`<nav aria-label="Sections">`)
	for _, entry := range navigation {
		if v.Operator || entry.section == Search {
			fmt.Fprintf(out, `<a href="%s"%s>%s</a>`, entry.url, current(entry.section == p.Section), entry.label)
		}
	}
	out.WriteString(`</nav>`)
	if !p.OwnSearch {
		out.WriteString(`<form class="site-search" role="search" action="/search"><input id="site-q" type="search" name="q" ` +
			`placeholder="Search" aria-label="Search records and names" aria-keyshortcuts="/">` +
			`<kbd aria-hidden="true">/</kbd></form>`)
	}
	switch {
	case v.SignOut:
		out.WriteString(`<form class="account" method="post" action="/signout"><button class="link">Sign out</button></form>`)
	case !v.Operator:
		out.WriteString(`<a class="account" href="/signin">Sign in</a>`)
	}
}

func current(is bool) string {
	if is {
		return ` aria-current="page"`
	}
	return ""
}
