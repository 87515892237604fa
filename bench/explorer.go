package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/publish/embedded"
)

const (
	// Each round is a search, an entity's page and a record's page.
	explorerRounds  = 200
	explorerReaders = 4
)

var pageKinds = [...]string{"search", "entity", "record"}

func explorer() benchmark {
	return benchmark{
		name:     "explorer",
		about:    "600 search, entity and record pages over 1M records while a load runs, against Datasette with no load",
		needs:    []need{needDatasette},
		baseline: exploreByDatasette,
		millrace: exploreByMillrace,
		maxRatio: 0.5,
		maxP95:   0.15,
	}
}

// round is what one reader looks for.
type round struct {
	query  embedded.Query
	record searchDocument
}

// explorerInput visits the documents, which are the search benchmark's, and returns what to look for among them.
func explorerInput(t *trial, visit func(i int, d searchDocument) error) (rounds []round, _ error) {
	corpus := newSearchCorpus(t)
	for i := range corpus.size {
		d := corpus.document()
		if i%max(1, corpus.size/explorerRounds) == 0 && len(rounds) < explorerRounds {
			rounds = append(rounds, round{record: d})
		}
		if err := visit(i, d); err != nil {
			return nil, err
		}
	}
	for i := range rounds {
		rounds[i].query = corpus.query(i)
	}
	return rounds, nil
}

// role is the client in even rounds, and in odd ones the firm, which has twenty times the records.
func (r round) role(i int) (field, name string) {
	if i%2 == 0 {
		return "client", r.record.Client
	}
	return "firm", r.record.Firm
}

// timePages fetches each round's addresses. Its digest has the number of matches that total finds on each search page.
func timePages(ctx context.Context, side string, rounds []round, addresses [][len(pageKinds)]string, total *regexp.Regexp) (result, error) {
	var times [len(pageKinds)][]time.Duration
	for kind := range times {
		times[kind] = make([]time.Duration, len(rounds))
	}
	totals := make([]string, len(rounds))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(explorerReaders)
	start := time.Now()
	for i, r := range rounds {
		readers.Go(func() error {
			_, name := r.role(i)
			for kind, wanted := range [...]string{"", name, r.record.Subject} {
				asked := time.Now()
				page, err := getPage(ctx, addresses[i][kind])
				if times[kind][i] = time.Since(asked); err != nil {
					return err
				}
				if !strings.Contains(page, wanted) {
					return fmt.Errorf("%s lacks %q", addresses[i][kind], wanted)
				}
				if kind == 0 {
					totals[i] = "0"
					if found := total.FindStringSubmatch(page); found != nil {
						totals[i] = found[1]
					}
				}
			}
			return nil
		})
	}
	if err := readers.Wait(); err != nil {
		return result{}, err
	}
	c := cost{seconds: time.Since(start).Seconds()}
	logf("explorer: %s served %.0f pages a second", side, float64(len(rounds)*len(pageKinds))/c.seconds)
	for kind, taken := range times {
		slices.Sort(taken)
		p95 := taken[len(taken)*95/100]
		logf("  %s pages: p50 %v, p95 %v", pageKinds[kind], taken[len(taken)/2].Round(100*time.Microsecond), p95.Round(100*time.Microsecond))
		c.p95 = max(c.p95, p95.Seconds())
	}
	return result{c, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, totals)))}, nil
}

// operatorToken is given to the servers that are asked for pages or runs.
const operatorToken = "k7Qm2xV9pLr4tW8z"

var pageClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: explorerReaders}}

func getPage(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+operatorToken)
	response, err := pageClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", address, response.Status)
	}
	return string(page), err
}

// startServer runs a command on a free port until the trial ends, and returns its address once ready answers.
func (t *trial) startServer(ctx context.Context, ready string, command func(host, port string) *exec.Cmd) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if err := listener.Close(); err != nil {
		return "", err
	}
	cmd, ended := command(host, port), make(chan struct{})
	var output strings.Builder
	cmd.Stderr = &output
	if err := cmd.Start(); err != nil {
		return "", err
	}
	go func() { _ = cmd.Wait(); close(ended) }()
	t.cleanups = append(t.cleanups, func() error { _ = cmd.Process.Signal(syscall.SIGTERM); <-ended; return nil })
	for base := "http://" + listener.Addr().String(); ; {
		select {
		case <-ended:
			return "", fmt.Errorf("%s stopped:\n%s", cmd.Path, &output)
		case <-time.After(50 * time.Millisecond):
			if _, err := getPage(ctx, base+ready); err == nil {
				return base, nil
			}
		}
	}
}
