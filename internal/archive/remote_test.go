package archive

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace/millrace/internal/bucket"
	"github.com/millrace/millrace/internal/testenv"
)

// through opens an archive in S3 whose requests pass through tamper.
func through(t *testing.T, tamper func(w http.ResponseWriter, r *http.Request, server http.Handler)) *Archive {
	address := testenv.S3(t)
	endpoint, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	must(t, err)
	server := httputil.NewSingleHostReverseProxy(endpoint)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { tamper(w, r, server) }))
	t.Cleanup(proxy.Close)
	store, err := openRemote(t.Context(), address, bucket.Settings{Endpoint: proxy.URL})
	must(t, err)
	a, err := New(t.Context(), store)
	must(t, err)
	return a
}

func TestAWriteWhoseAnswerIsLostSucceeds(t *testing.T) {
	var writes atomic.Int64
	a := through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/runs/") {
			switch writes.Add(1) {
			case 1:
				w.WriteHeader(http.StatusConflict)
				return
			case 2:
				server.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
		}
		server.ServeHTTP(w, r)
	})
	must(t, a.PutRun(t.Context(), "d", &Run{Number: 1, ID: "first"}))
	if err := a.PutRun(t.Context(), "d", &Run{Number: 1, ID: "other"}); !errors.Is(err, fs.ErrExist) || writes.Load() != 4 {
		t.Errorf("another's run gave %v, after %d writes", err, writes.Load())
	}
}

func TestACutReadGoesOn(t *testing.T) {
	const cutAfter = 400_000
	a := through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Next(cutAfter))
	})
	w := a.NewWriter()
	for _, size := range []int{blockBytes - 1, 2 * blockBytes} {
		blob, err := w.Put(t.Context(), bytes.NewReader(noise(size)), Blob{})
		must(t, errors.Join(err, w.Flush()))
		if data, err := readAll(t, a, blob); err != nil || !bytes.Equal(data, noise(size)) {
			t.Errorf("%d bytes came back as %d, %v", size, len(data), err)
		}
	}
}

func TestSmallDocumentsShareRequests(t *testing.T) {
	var reads atomic.Int64
	a := through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/packs/") {
			reads.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	const size = 3000
	w, all, blobs := a.NewWriter(), noise(1000*size), map[int]Blob{}
	for at := 0; at < len(all); at += size {
		blob, err := w.Put(t.Context(), bytes.NewReader(all[at:at+size]), Blob{})
		must(t, err)
		blobs[at] = blob
	}
	must(t, w.Flush())
	for at, blob := range blobs {
		if data, err := readAll(t, a, blob); err != nil || !bytes.Equal(data, all[at:at+size]) {
			t.Fatalf("the document at %d is wrong: %v", at, err)
		}
	}
	if reads.Load() != 2 {
		t.Errorf("%d documents took %d requests", len(blobs), reads.Load())
	}
}

func TestAServerThatOverwritesIsRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<ListBucketResult/>"))
	}))
	defer server.Close()
	_, err := openRemote(t.Context(), "gs://data/archive", bucket.Settings{Endpoint: server.URL, AccessKey: "id", Secret: "secret"})
	if err == nil || !strings.Contains(err.Error(), "overwrites") {
		t.Errorf("got %v", err)
	}
}

func TestAMistypedBucketIsRefusedAndNotMade(t *testing.T) {
	address := "s3://" + path.Base(testenv.S3(t)) + "/archive"
	for range 2 {
		if _, err := Open(t.Context(), address); err == nil || !strings.Contains(err.Error(), "no such bucket") {
			t.Fatalf("got %v", err)
		}
	}
}
