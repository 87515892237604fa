package api

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	stdjson "encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/fetch/httpclient"
	"github.com/millrace/millrace/internal/format/json"
)

const (
	maxPageBytes = 256 << 20
	// recordsDepth is how deep in a page its records are looked for.
	recordsDepth = 4
	shownBytes   = 300
)

var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^<"])*)`)
	relNext   = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"(?:[^"]*\s)?next[\s"]|'?next'?\s*(?:[;,]|$))`)
)

// page is an answer that has been found to be what the source expects.
type page struct {
	content []byte
	charset string
	records int
	total   int64
	// hasMore is nil where the page does not say.
	hasMore *bool
	// next is the link or the cursor, if the page has one.
	next position
	// print is the fingerprint of a page with records, if the API is paged.
	print string
}

// read returns a transient error for an answer that another attempt may improve on.
func (p *pager) read(response *httpclient.Response) (*page, error) {
	content, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxPageBytes {
		return nil, fmt.Errorf("the page is over %d MiB: ask for smaller pages, or download it with web", maxPageBytes>>20)
	}
	got := &page{content: content, charset: response.Charset()}
	if got.records, err = p.env.Count(content, got.charset); err == nil {
		err = cmp.Or(got.refusal(), p.readTotal(got), p.readHasMore(got), p.readNext(got, response))
	}
	if err != nil {
		return nil, httpclient.Transient(err)
	}
	if got.records > 0 && p.pages.paged() {
		got.print = got.fingerprint()
	}
	return got, nil
}

// promisesMore reports whether the page says outright that another follows.
func (g *page) promisesMore() bool { return g.hasMore != nil && *g.hasMore }

// refusal finds an error that the format would take for an empty page or, with no `each`, for one record.
func (g *page) refusal() error {
	if g.records > 1 || !bytes.HasPrefix(bytes.TrimSpace(g.content), []byte("{")) {
		return nil
	}
	for _, key := range []string{"error", "errors"} {
		value, _ := lookup(g.content, key) // A page that is not one JSON value has no such key.
		if slices.Contains([]string{"", "false", "0", "[]", "{}"}, strings.Join(strings.Fields(textOf(value)), "")) {
			continue
		}
		if len(value) > shownBytes {
			// A cut within a word could leave half of a secret, which would not be recognised.
			value = value[:max(0, strings.LastIndexAny(value[:shownBytes], " ,"))] + "…"
		}
		return fmt.Errorf("the server sent an error with status 200: %s", value)
	}
	return nil
}

func (p *pager) readTotal(got *page) error {
	value, err := lookup(got.content, p.pages.Total)
	if p.pages.Total == "" || err != nil {
		return err
	}
	// Some APIs count only once, and some not when there is nothing to count.
	if value == "" && (p.progress.Pages > 0 || got.records == 0) {
		return nil
	}
	if got.total, err = strconv.ParseInt(strings.TrimSuffix(textOf(value), ".0"), 10, 64); err != nil || got.total < 0 {
		return fmt.Errorf("the page has no number of records at %q: check total", p.pages.Total)
	}
	return nil
}

func (p *pager) readHasMore(got *page) error {
	value, err := lookup(got.content, p.pages.HasMore)
	if p.pages.HasMore == "" || err != nil {
		return err
	}
	// Some APIs leave the flag out on the last page. A misspelt path looks the same, so the other signs decide.
	if value == "" {
		return nil
	}
	more, err := strconv.ParseBool(textOf(value))
	if err != nil {
		return fmt.Errorf("the page has neither true nor false at %q: check has_more", p.pages.HasMore)
	}
	got.hasMore = &more
	return nil
}

func (p *pager) readNext(got *page, response *httpclient.Response) error {
	if p.pages.Cursor != nil {
		cursor, err := lookupLast(got.content, p.pages.Cursor.From, got.records)
		if textOf(cursor) != "" && cursor != "false" {
			got.next = position(cursor)
		}
		return err
	}
	value, err := lookup(got.content, p.pages.NextURL)
	link := textOf(value)
	if p.pages.LinkHeader {
		link = nextLink(response.Header.Values("Link"))
	} else if link == value && value != "" {
		if value == "false" {
			return nil
		}
		return fmt.Errorf("the page has no address at %q: check next_url, or use cursor", p.pages.NextURL)
	}
	if link == "" || err != nil {
		return err
	}
	resolved, err := httpclient.Resolve(response.URL, link)
	if err != nil {
		return fmt.Errorf("the link to the next page cannot be followed: %w", err)
	}
	got.next = p.requests.linkTo(resolved)
	return nil
}

// nextLink finds rel="next" in Link headers (RFC 8288).
func nextLink(headers []string) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		if relNext.MatchString(link[2]) {
			return link[1]
		}
	}
	return ""
}

// lookup returns the JSON at a path. It is empty for null, for a missing value, and where there is no path.
func lookup(content []byte, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	value, err := json.Lookup(content, path)
	if err != nil {
		return "", fmt.Errorf("cannot read %q in the page: %w", path, err)
	}
	return string(value), nil
}

// lookupLast takes * in a path for the last of the page's records.
func lookupLast(content []byte, path string, records int) (string, error) {
	steps := strings.Split(path, ".")
	if i := slices.Index(steps, "*"); i >= 0 {
		steps[i] = strconv.Itoa(max(0, records-1))
	}
	return lookup(content, strings.Join(steps, "."))
}

// fingerprint is the same for two pages with the same records, even if a time or a request's ID around them differs.
func (g *page) fingerprint() string {
	records := arraysOf(g.content, g.records, recordsDepth)
	if records == nil {
		records = g.content
	}
	sum := sha256.Sum256(records)
	return hex.EncodeToString(sum[:16])
}

// arraysOf joins the arrays of a given length within a JSON object.
func arraysOf(content []byte, length, depth int) (joined []byte) {
	var object map[string]stdjson.RawMessage
	if depth == 0 || !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) || stdjson.Unmarshal(content, &object) != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var array []stdjson.RawMessage
		value := object[key]
		// Records are objects or rows; a list of column names may happen to be as long.
		if value[0] == '[' && stdjson.Unmarshal(value, &array) == nil && len(array) == length && bytes.ContainsAny(value[1:], "{[") {
			joined = append(joined, value...)
		} else {
			joined = append(joined, arraysOf(value, length, depth-1)...)
		}
	}
	return joined
}
