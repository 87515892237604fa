package files

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/millrace/millrace/internal/bucket"
	"github.com/millrace/millrace/internal/fetch/fetchtest"
	"github.com/millrace/millrace/internal/testenv"
)

var publications atomic.Int64

// publish writes a file that any user can read, dated long ago so that it need not settle.
func publish(t *testing.T, dir, name, body string) {
	t.Helper()
	path, moment := resolve(dir, name), time.Unix(1e9+publications.Add(1), 0)
	must(t, os.MkdirAll(resolve(path, ".."), 0o755))
	must(t, os.WriteFile(path, []byte(body), 0o644))
	must(t, os.Chtimes(path, moment, moment))
}

func onEachServer(t *testing.T, test func(*testing.T, func(t *testing.T, glob string) (*Options, string))) {
	for _, kind := range []string{"ftp", "explicit", "implicit", "sftp"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, func(t *testing.T, glob string) (*Options, string) {
				switch kind {
				case "ftp":
					server := testenv.FTP(t, "")
					return &Options{Path: server.URL + glob}, server.Dir
				case "sftp":
					server := testenv.SFTP(t)
					return &Options{Path: server.URL + glob, KeyFile: server.KeyFile, HostKey: server.HostKeys[0]}, server.Dir
				}
				server := testenv.FTP(t, kind)
				return &Options{Path: server.URL + glob, TLS: kind, CAFile: server.CAFile}, server.Dir
			})
		})
	}
}

func TestServersConform(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, start func(*testing.T, string) (*Options, string)) {
		fetchtest.Conformance(t, func(t *testing.T) fetchtest.Publisher {
			options, dir := start(t, "/*.csv")
			return fetchtest.Publisher{
				Fetcher: options,
				Put:     func(name, body string) { publish(t, dir, name, body) },
				Remove:  func(name string) { must(t, os.Remove(resolve(dir, name))) },
				Spoil:   func(name string) { must(t, os.Chmod(resolve(dir, name), 0)) },
				Vanish:  func() { must(t, os.RemoveAll(dir)) },
			}
		})
	})
}

func TestAServersFoldersAreWalked(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, start func(*testing.T, string) (*Options, string)) {
		options, dir := start(t, "/**/*.csv")
		for name, body := range map[string]string{"a é.csv": "a", "empty.csv": "", "in [1]/b.CSV": "b", "c.csv.part": "c", "shut/d.csv": "d"} {
			publish(t, dir, name, body)
		}
		must(t, os.Chmod(resolve(dir, "shut"), 0o311))
		t.Cleanup(func() { must(t, os.Chmod(resolve(dir, "shut"), 0o755)) })
		session := fetchtest.NewSession(t).Run(options, "")
		if failure := session.OnlyFailure(); !failure.Listing || !slices.Equal(session.Bodies(), []string{"a", "", "b"}) {
			t.Errorf("saved %q, failed %+v", session.Bodies(), failure)
		}
	})
}

func TestAnUnknownCertificateIsRefused(t *testing.T) {
	for _, kind := range []string{"explicit", "implicit"} {
		options := &Options{Path: testenv.FTP(t, kind).URL + "/*", TLS: kind}
		if failure := fetchtest.NewSession(t).Run(options, "").OnlyFailure(); !failure.Listing || !strings.Contains(failure.Error, "ca_file") {
			t.Errorf("%s: got %+v", kind, failure)
		}
	}
}

func TestHostKeys(t *testing.T) {
	server, dir := testenv.SFTP(t), t.TempDir()
	publish(t, server.Dir, "a.csv", "a")
	address, err := url.Parse(server.URL)
	must(t, err)
	second, _, _, _, err := ssh.ParseAuthorizedKey([]byte(server.HostKeys[1]))
	must(t, err)
	write(t, dir, "known", "[127.0.0.1]:"+address.Port()+" "+server.HostKeys[1])
	write(t, dir, "empty", "")
	for options, trusted := range map[Options]bool{
		{HostKey: ssh.FingerprintSHA256(second)}: true, {KnownHosts: "known"}: true, {KnownHosts: "empty"}: false, {HostKey: "SHA256:other"}: false,
	} {
		options.Path, options.KeyFile = server.URL+"/*.csv", server.KeyFile
		session := fetchtest.NewSession(t).Run(&options, dir)
		if trusted != (len(session.Saved) == 1) || !trusted && !strings.Contains(session.OnlyFailure().Error, "is not trusted") {
			t.Errorf("%+v: saved %q, failed %v", options, session.Bodies(), session.Failed)
		}
	}
}

func TestAPasswordAndTheHomeFolder(t *testing.T) {
	server := testenv.SFTP(t)
	publish(t, server.Dir, "a.csv", "a")
	address, err := url.Parse(server.URL)
	must(t, err)
	folder := address.Host + "/~/" + filepath.Base(server.Dir)
	options := &Options{Path: "sftp://reader:" + url.PathEscape(server.Password) + "@" + folder + "/?.csv", HostKey: server.HostKeys[0]}
	must(t, options.Validate())
	if session := fetchtest.NewSession(t).Run(options, ""); session.Saved["sftp://"+folder+"/a.csv"].Body != "a" {
		t.Errorf("saved %+v, failed %v", session.Saved, session.Failed)
	}
}

func TestAPasswordIsNotRepeated(t *testing.T) {
	for _, server := range []testenv.FileServer{testenv.FTP(t, ""), testenv.SFTP(t)} {
		address, err := url.Parse(server.URL + "/a.csv")
		must(t, err)
		address.User = url.UserPassword("stranger", "hunter2")
		options := &Options{Path: address.String()}
		if len(server.HostKeys) > 0 {
			options.HostKey = server.HostKeys[0]
		}
		if failure := fetchtest.NewSession(t).Run(options, "").OnlyFailure(); strings.Contains(failure.Location+failure.Error, "hunter2") {
			t.Errorf("got %+v", failure)
		}
	}
	if err := (&Options{Path: "ftp://me:hunter/2@127.0.0.1/a"}).Validate(); err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v", err)
	}
}

func TestACutConnectionIsMadeAgain(t *testing.T) {
	t.Parallel()
	server, body := testenv.SFTP(t), strings.Repeat("x", 200_000)
	publish(t, server.Dir, "a.csv", body)
	address, err := url.Parse(server.URL)
	must(t, err)
	options := &Options{Path: strings.Replace(server.URL, address.Host, cuttingRelay(t, address.Host), 1) + "/*.csv", KeyFile: server.KeyFile, HostKey: server.HostKeys[0]}
	if session := fetchtest.NewSession(t).Run(options, ""); !slices.Equal(session.Bodies(), []string{body}) {
		t.Errorf("saved %d, failed %v", len(session.Saved), session.Failed)
	}
}

// cutting ends each transfer after three bytes.
type cutting struct {
	store
	onCut func()
}

func (c cutting) Open(name string, offset int64) (io.ReadCloser, error) {
	body, err := c.store.Open(name, offset)
	if err != nil {
		return nil, err
	}
	return transfer{io.LimitReader(body, 3), func() error {
		c.onCut()
		return body.Close()
	}}, nil
}

func readInPieces(t *testing.T, options *Options, onCut func()) (string, error) {
	at, name, err := options.split(options.Path)
	must(t, err)
	from, err := options.open(t.Context(), "", at)
	must(t, err)
	state, err := from.Stat(name)
	must(t, err)
	from.store = cutting{from.store, onCut}
	body := &wholeFile{file: &file{from: from, name: name, state: state}}
	must(t, body.open())
	content, err := io.ReadAll(body)
	return string(content), err
}

func TestACutTransferGoesOnWhileTheFileIsTheSame(t *testing.T) {
	t.Parallel()
	const body = "abcdefgh"
	onEachServer(t, func(t *testing.T, start func(*testing.T, string) (*Options, string)) {
		options, dir := start(t, "/a.csv")
		publish(t, dir, "a.csv", body)
		if got, err := readInPieces(t, options, func() {}); got != body || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
		if got, err := readInPieces(t, options, func() { publish(t, dir, "a.csv", "ABCDEFGH") }); got != "abc" || !isTransient(err) {
			t.Errorf("from a file that changed, got %q, %v", got, err)
		}
	})
	t.Run("s3", func(t *testing.T) {
		address := testenv.S3(t)
		put(t, address, "a.csv", body)
		if got, err := readInPieces(t, &Options{Path: address + "/a.csv"}, func() {}); got != body || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

// cuttingRelay ends its first connection after 100 KB.
func cuttingRelay(t *testing.T, server string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for count := 0; ; count++ {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				return
			}
			limit := int64(1 << 30)
			if count == 0 {
				limit = 100_000
			}
			go func() { _, _ = io.Copy(far, near); far.Close() }()
			go func() { _, _ = io.CopyN(near, far, limit); near.Close() }()
		}
	}()
	return listener.Addr().String()
}

func put(t *testing.T, address, name, body string) *bucket.Bucket {
	objects, err := bucket.Open(address, bucket.Settings{})
	must(t, err)
	must(t, objects.Put(t.Context(), name, strings.NewReader(body)))
	return objects
}

func TestABucketConforms(t *testing.T) {
	t.Parallel()
	fetchtest.Conformance(t, func(t *testing.T) fetchtest.Publisher {
		address := testenv.S3(t)
		objects := put(t, address, "other.txt", "other")
		endpoint, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
		must(t, err)
		var spoiled sync.Map
		proxy := httputil.NewSingleHostReverseProxy(endpoint)
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, cut := spoiled.Load(r.URL.Path); cut && r.Method == http.MethodGet {
				w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
				w.Header().Set("Content-Length", "7")
				_, _ = io.WriteString(w, "one")
				return
			}
			proxy.ServeHTTP(w, r)
		}))
		t.Cleanup(front.Close)
		options := &Options{Path: address + "/*.csv", Endpoint: front.URL}
		return fetchtest.Publisher{
			Fetcher: options,
			Put:     func(name, body string) { put(t, address, name, body) },
			Remove:  func(name string) { must(t, objects.Delete(t.Context(), name)) },
			Spoil:   func(name string) { spoiled.Store(strings.TrimPrefix(address, "s3:/")+"/"+name, true) },
			Vanish:  func() { options.Path = "s3://no-such-bucket/*.csv" },
		}
	})
}

func TestLatestInABucket(t *testing.T) {
	t.Parallel()
	address := testenv.S3(t)
	for _, name := range []string{"2024/z.csv", "2025/a b.csv", "2025/b.csv.part"} {
		put(t, address, name, name)
	}
	for _, path := range []string{address + "/**/*.csv", "gs" + address[2:] + "/*/*.csv", address + "/2025/a b.csv"} {
		options := &Options{
			Path: path, Latest: true, Endpoint: os.Getenv("AWS_ENDPOINT_URL"),
			User: os.Getenv("AWS_ACCESS_KEY_ID"), Password: os.Getenv("AWS_SECRET_ACCESS_KEY"),
		}
		if session := fetchtest.NewSession(t).Run(options, ""); session.Saved[path].Body != "2025/a b.csv" {
			t.Errorf("%s: saved %q, failed %v", path, slices.Collect(maps.Keys(session.Saved)), session.Failed)
		}
	}
}
