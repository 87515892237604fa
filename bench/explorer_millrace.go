package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// revisedShare is one in how many records each background load changes.
const revisedShare = 20

// revisedDocument changes in a field that no search looks at, so that the answers stay the same.
type revisedDocument struct {
	searchDocument
	Revision int `json:"revision"`
}

func exploreByMillrace(ctx context.Context, t *trial) (result, error) {
	db := duckDB(filepath.Join(t.dir, "warehouse.duckdb"))
	if err := errors.Join(t.writeProject("explorer"), os.Mkdir(filepath.Join(t.dir, "in"), 0o750)); err != nil {
		return result{}, err
	}
	var rounds []round
	var revised []searchDocument
	err := t.writeRevision(0, func(write func(searchDocument) error) (err error) {
		rounds, err = explorerInput(t, func(i int, d searchDocument) error {
			if i%revisedShare == 0 {
				revised = append(revised, d)
			}
			return write(d)
		})
		return err
	})
	if err != nil {
		return result{}, err
	}
	if _, err := t.runMillrace(ctx, db); err != nil {
		return result{}, err
	}
	base, err := t.startServer(ctx, "/search", func(host, port string) *exec.Cmd {
		cmd := t.millrace(ctx, db, "serve", "--listen", net.JoinHostPort(host, port))
		cmd.Env = append(cmd.Env, "MILLRACE_TOKEN="+operatorToken)
		return cmd
	})
	if err != nil {
		return result{}, err
	}
	addresses, err := explorerAddresses(ctx, base, rounds)
	if err != nil {
		return result{}, err
	}
	loading, stop := context.WithCancel(ctx)
	loaded := make(chan error)
	go func() { loaded <- t.keepLoading(loading, db, revised) }()
	r, err := timePages(ctx, "millrace", rounds, addresses, regexp.MustCompile(`id="total">\s*([\d,]+) record`))
	stop()
	return r, errors.Join(err, <-loaded)
}

// explorerAddresses takes each entity's from the link on a record's page.
func explorerAddresses(ctx context.Context, base string, rounds []round) (addresses [][len(pageKinds)]string, _ error) {
	for i, r := range rounds {
		search := url.Values{"q": {r.query.Text}}
		for _, filter := range r.query.Filters {
			search.Add("filter", filter.Field+"="+filter.Values[0])
		}
		if r.query.Sort.Field != "" {
			search.Set("sort", "-"+r.query.Sort.Field)
		}
		record := base + "/records/filings/" + r.record.ID
		page, err := getPage(ctx, record)
		if err != nil {
			return nil, err
		}
		_, name := r.role(i)
		link := regexp.MustCompile(`href="(/entities/[^"]+)">` + regexp.QuoteMeta(name) + "<").FindStringSubmatch(page)
		if link == nil {
			return nil, fmt.Errorf("%s has no link to %s", record, name)
		}
		addresses = append(addresses, [...]string{base + "/search?" + search.Encode(), base + link[1], record})
	}
	return addresses, nil
}

// keepLoading runs one load after another, each through to the index, until ctx ends.
func (t *trial) keepLoading(ctx context.Context, db database, documents []searchDocument) (err error) {
	for revision := 1; err == nil; revision++ {
		err = t.writeRevision(revision, func(write func(searchDocument) error) (err error) {
			for i := 0; i < len(documents) && err == nil; i++ {
				err = write(documents[i])
			}
			return err
		})
		if err == nil {
			_, err = t.runMillrace(ctx, db)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (t *trial) writeRevision(revision int, each func(write func(searchDocument) error) error) error {
	file, err := os.Create(filepath.Join(t.dir, "in", fmt.Sprintf("%05d.jsonl", revision)))
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	err = each(func(d searchDocument) error { return encoder.Encode(revisedDocument{d, revision}) })
	return errors.Join(err, buffer.Flush(), file.Close())
}
