package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	distantPages   = 4000
	distantLatency = 200 * time.Millisecond
)

func crawlOnWorkers() benchmark {
	return benchmark{
		name:     "crawl-workers",
		about:    "4,000 pages that each take 200 ms to come, by four workers against one",
		needs:    []need{needPostgres},
		baseline: crawlingOn(1),
		millrace: crawlingOn(4),
		maxRatio: 1 / 3.5,
	}
}

// crawlingOn times a run that is asked of `serve`, which is one of the workers.
func crawlingOn(workers int) side {
	return func(ctx context.Context, t *trial) (result, error) {
		db, err := newPostgres(ctx, t)
		if err != nil {
			return result{}, err
		}
		// The database is dropped only once the workers have stopped.
		drop := t.cleanups
		t.cleanups = nil
		defer func() { t.cleanups = append(t.cleanups, drop...) }()
		site, err := t.delay(t.serveCompanies(t.scaled(distantPages), 2000))
		if err != nil {
			return result{}, err
		}
		if err := t.writeCrawl(site); err != nil {
			return result{}, err
		}
		base, err := t.startServer(ctx, "/healthz", func(host, port string) *exec.Cmd {
			cmd := t.millrace(ctx, db, "serve", "--listen", net.JoinHostPort(host, port))
			cmd.Env = append(cmd.Env, "MILLRACE_TOKEN="+operatorToken)
			return cmd
		})
		for i := 1; i < workers && err == nil; i++ {
			err = t.startCrawler(ctx, db, filepath.Join(t.dir, fmt.Sprint("worker", i)), site)
		}
		if err != nil {
			return result{}, err
		}
		seconds, err := timeSharedRun(ctx, db, base, workers)
		if err != nil {
			return result{}, err
		}
		digest, _, err := db.execute(ctx, crawlDigest)
		return result{cost{seconds: seconds}, digest}, err
	}
}

func (t *trial) startCrawler(ctx context.Context, db database, dir, site string) error {
	if err := (&trial{harness: t.harness, dir: dir}).writeCrawl(site); err != nil {
		return err
	}
	worker := t.millrace(ctx, db, "worker")
	worker.Dir = dir
	if err := worker.Start(); err != nil {
		return err
	}
	t.cleanups = append(t.cleanups, func() error { return errors.Join(worker.Process.Signal(os.Interrupt), worker.Wait()) })
	return nil
}

// delay returns the address of a page as it comes from far away.
func (t *trial) delay(page string) (string, error) {
	near, err := url.Parse(page)
	if err != nil {
		return "", err
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: near.Scheme, Host: near.Host})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 64}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(distantLatency)
		proxy.ServeHTTP(w, r)
	}))
	t.cleanups = append(t.cleanups, func() error {
		server.Close()
		return nil
	})
	return server.URL + near.Path, nil
}

func (t *trial) writeCrawl(site string) error {
	if err := t.writeProject("crawl"); err != nil {
		return err
	}
	path := filepath.Join(t.dir, "datasets", "registry", "site.yaml")
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, bytes.Replace(source, []byte("SITE"), []byte(site), 1), 0o600)
}
