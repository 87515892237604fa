// Package web downloads a URL, or follows links and forms from it to the documents.
package web

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/fetch"
	"github.com/millrace/millrace/internal/fetch/browser"
	"github.com/millrace/millrace/internal/fetch/httpclient"
)

// Options describe a download or a crawl.
type Options struct {
	URL     string           `json:"url" required:"true" short:"true" doc:"The document, or the page on which the steps start."`
	Post    Fields           `json:"post,omitempty" doc:"Fields to post straight to url, without first fetching a form."`
	Form    *Form            `json:"form,omitempty" doc:"A form at url to submit. The steps start on its answer."`
	Steps   []Step           `json:"steps,omitempty" doc:"How to get from url to the documents. The pages reached last are read."`
	Refetch Refetch          `json:"refetch,omitzero" default:"always" doc:"When to ask again for a document: always, never, or after an age such as 30d or 12h."`
	Browser *browser.Options `json:"browser,omitempty" doc:"Archive pages as Chromium renders them."`
	httpclient.Crawling
	httpclient.Options

	guests map[string]*guest // by crawl
}

// Step leads from one kind of page to the next.
type Step struct {
	Form  *Form                   `json:"form,omitempty" doc:"A form to submit first. The rest of the step applies to its answer."`
	Next  config.Text             `json:"next,omitzero" doc:"CSS or XPath for the link to more pages like this one."`
	Links config.Text             `json:"links,omitzero" doc:"CSS or XPath for the links to follow. End it with @name to read an attribute other than href."`
	Carry config.Map[config.Text] `json:"carry,omitempty" doc:"Values to take from each link's row, by name. Mappings read them as document.values.NAME."`
	Each  config.Text             `json:"each,omitzero" doc:"CSS or XPath for the rows, within which links and carry then select."`
	Read  bool                    `json:"read,omitempty" doc:"Read this step's pages as records too."`
	Empty config.Text             `json:"empty,omitzero" doc:"CSS or XPath that tells a page which rightly lists nothing from an error page."`
}

// Form says how to fill in a page's form.
type Form struct {
	Fields Fields      `json:"fields,omitempty" doc:"Values that replace the form's own, by the field's name."`
	Add    Fields      `json:"add,omitempty" doc:"Fields that the form lacks, such as those that a script adds."`
	Submit config.Text `json:"submit,omitzero" doc:"CSS or XPath for the button or postback link to press. The default is the form's first button."`
}

// Fields are a form's values. A name may have several, or none.
type Fields = config.Map[[]string]

// Validate checks the address, the hosts and the selectors.
func (o *Options) Validate() error {
	// A placeholder may stand in the host, where braces are not allowed.
	if err := o.Check(regexp.MustCompile(`\{[^{}]*\}`).ReplaceAllString(o.URL, "0")); err != nil {
		return err
	}
	for _, host := range o.Hosts {
		if host == "" || strings.ContainsAny(host, "/* ") || strings.Count(host, ":") == 1 {
			return fmt.Errorf("hosts has %q; write a bare name, such as files.example.org", host)
		}
	}
	_, err := o.compile()
	return err
}

// Incremental reports whether the fetch asks only for what is new.
func (o *Options) Incremental() bool {
	templates := slices.Concat([]string{o.URL}, o.headerTemplates(), templatesOf(o.Post), o.Form.templates(), o.Browser.Templates())
	for _, step := range o.Steps {
		templates = append(templates, step.Form.templates()...)
	}
	return fetch.UsesSince(templates...)
}

func (o *Options) headerTemplates() []string {
	var templates []string
	for _, header := range o.Headers {
		templates = append(templates, header.Value)
	}
	return templates
}

func (f *Form) templates() []string {
	if f == nil {
		return nil
	}
	return templatesOf(slices.Concat(f.Fields, f.Add))
}

func templatesOf(fields Fields) []string {
	var templates []string
	for _, field := range fields {
		templates = append(templates, field.Value...)
	}
	return templates
}

// Fetch follows the steps, and saves the documents that changed.
func (o *Options) Fetch(ctx context.Context, env fetch.Env, session fetch.Session) (fetch.Outcome, error) {
	steps, err := o.compile()
	if err != nil {
		return fetch.Outcome{}, err
	}
	rounds := env.Rounds()
	if len(rounds) == 0 {
		return fetch.Outcome{}, nil
	}
	if env.Preview {
		rounds = rounds[:1]
	}
	ctx = o.Scrubbing(ctx, env.TempDir)
	client, err := o.newClient(env, rounds[0])
	if err != nil {
		return fetch.Outcome{}, err
	}
	defer client.Close()

	c := o.newCrawl(env, session, client, steps)
	if o.Browser.Enabled() {
		if len(rounds) > 1 && varies(rounds[0], o.headerTemplates()) {
			return fetch.Outcome{}, errors.New("with browser, headers cannot change from one value of for to the next")
		}
		if c.browser, err = browser.Start(ctx, o.Browser, client); err != nil {
			return fetch.Outcome{}, err
		}
		defer c.browser.Close()
	}
	paged := slices.ContainsFunc(steps, func(s *step) bool { return s.next != nil })
	return fetch.Outcome{Paged: paged}, c.run(ctx, rounds)
}

func (o *Options) newClient(env fetch.Env, first fetch.Round) (*httpclient.Client, error) {
	shared := o.Options
	shared.Headers = fillHeaders(o.Headers, first)
	client, err := httpclient.New(fillURL(o.URL, first.Fill), shared, env.Version)
	if err != nil {
		return nil, err
	}
	client.Crawl(o.Crawling)
	client.Share(env.Paces)
	return client, nil
}
