package bigquery_test

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
	api "google.golang.org/api/bigquery/v2"
)

// standIn serves the dataset p.d as BigQuery's REST reference describes, and applies loads and queries in DuckDB.
type standIn struct {
	*httptest.Server
	db  *sql.DB
	dir string

	mu      sync.Mutex
	tables  map[string]*api.Table
	jobs    map[string]*api.Job
	uploads map[string]*upload
	// loads and queries count the jobs that were run.
	requests, loads, queries int
	// around, if set, stands before every request.
	around func(w http.ResponseWriter, r *http.Request, serve http.Handler)
	// failing is the ending of the IDs of the next jobs to fail, one for each of the reasons.
	failing string
	reasons []string
	// lifetime is the dataset's default for new tables, in milliseconds.
	lifetime int64
	// account last signed in, and alone can read the jobs that it starts.
	account string
}

type upload struct {
	job  *api.Job
	data []byte
}

// refusal is an HTTP status.
type refusal int

var privateKey = sync.OnceValue(func() []byte {
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
})

// newStandIn writes key.json in dir.
func newStandIn(t *testing.T, dir string) *standIn {
	db, err := sql.Open("duckdb", "?threads=1&autoinstall_known_extensions=false")
	must(t, err)
	s := &standIn{db: db, dir: t.TempDir(), tables: map[string]*api.Table{}, jobs: map[string]*api.Job{}, uploads: map[string]*upload{}}
	mux := http.NewServeMux()
	const project, tables = "/bigquery/v2/projects/p", "/bigquery/v2/projects/p/datasets/d/tables"
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) any{
		"POST /token":                      s.signIn,
		"GET " + project + "/datasets/d":   func(http.ResponseWriter, *http.Request) any { return &api.Dataset{Location: "europe-north1"} },
		"POST " + tables:                   s.insertTable,
		tables + "/{table}":                s.table,
		"POST " + project + "/jobs":        func(_ http.ResponseWriter, r *http.Request) any { return s.insertJob(decode[api.Job](r.Body), nil) },
		"POST /upload" + project + "/jobs": s.beginUpload,
		"/session/{id}":                    s.continueUpload,
		"GET " + project + "/jobs/{id}":    s.job,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.requests++
			var answer any = refusal(http.StatusUnauthorized)
			if r.URL.Path == "/token" || r.Header.Get("Authorization") == "Bearer granted" {
				answer = handle(w, r)
			}
			if status, refused := answer.(refusal); refused {
				w.WriteHeader(int(status))
				answer = map[string]any{"error": map[string]any{"code": status, "message": http.StatusText(int(status))}}
			}
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		around := s.around
		s.mu.Unlock()
		if around == nil {
			mux.ServeHTTP(w, r)
		} else {
			around(w, r, mux)
		}
	}))
	t.Cleanup(func() { s.Close(); _ = db.Close() })
	s.writeKey(t, dir, "test@p.example")
	return s
}

func (s *standIn) writeKey(t *testing.T, dir, account string) {
	key, _ := json.Marshal(map[string]string{"type": "service_account", "client_email": account, "private_key": string(privateKey()), "token_uri": s.URL + "/token"})
	must(t, os.WriteFile(filepath.Join(dir, "key.json"), key, 0o600))
}

func (s *standIn) signIn(_ http.ResponseWriter, r *http.Request) any {
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1])
	if err != nil {
		return refusal(http.StatusBadRequest)
	}
	s.account = decode[struct{ Iss string }](bytes.NewReader(claims)).Iss
	return map[string]string{"access_token": "granted"}
}

func (s *standIn) intercept(around func(w http.ResponseWriter, r *http.Request, serve http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.around = around
}

func decode[T any](r io.Reader) *T {
	value := new(T)
	_ = json.NewDecoder(r).Decode(value)
	return value
}

// duckTypes has for BIGNUMERIC the widest that DuckDB offers.
var duckTypes = map[string]string{
	"STRING": "VARCHAR", "INTEGER": "BIGINT", "FLOAT": "DOUBLE", "BOOLEAN": "BOOLEAN", "DATE": "DATE", "DATETIME": "TIMESTAMP",
	"TIMESTAMP": "TIMESTAMP WITH TIME ZONE", "JSON": "JSON", "NUMERIC": "DECIMAL(38,9)", "BIGNUMERIC": "DECIMAL(38,18)",
}

var (
	fieldName = regexp.MustCompile(`^[A-Za-z_]\w{0,299}$`)
	reserved  = regexp.MustCompile(`(?i)^(_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER|_CHANGE_(SEQUENCE_NUMBER|TYPE|TIMESTAMP))`)
	jobID     = regexp.MustCompile(`^[\w-]+$`)
	dialect   = strings.NewReplacer("`p.d.", `"`, "`", `"`, "PARSE_JSON(", "json(", ", wide_number_mode => 'round'", "",
		" AS NUMERIC)", " AS DECIMAL(38,9))", " AS BIGNUMERIC)", " AS DECIMAL(38,18))")
)

func (s *standIn) insertTable(_ http.ResponseWriter, r *http.Request) any {
	table := decode[api.Table](r.Body)
	name := table.TableReference.TableId
	if s.tables[name] != nil {
		return refusal(http.StatusConflict)
	}
	var columns []string
	for _, field := range table.Schema.Fields {
		if !fieldName.MatchString(field.Name) || reserved.MatchString(field.Name) {
			return refusal(http.StatusBadRequest)
		}
		columns = append(columns, `"`+field.Name+`" `+duckTypes[field.Type])
	}
	if _, err := s.db.Exec(fmt.Sprintf("create table %q (%s)", name, strings.Join(columns, ", "))); err != nil {
		return refusal(http.StatusBadRequest)
	}
	if table.ExpirationTime == 0 && s.lifetime > 0 {
		table.ExpirationTime = time.Now().UnixMilli() + s.lifetime
	}
	s.tables[name] = table
	return table
}

func (s *standIn) table(_ http.ResponseWriter, r *http.Request) any {
	name := r.PathValue("table")
	table := s.tables[name]
	if table == nil {
		return refusal(http.StatusNotFound)
	}
	var err error
	switch r.Method {
	case http.MethodDelete:
		delete(s.tables, name)
		_, err = s.db.Exec(fmt.Sprintf("drop table %q", name))
	case http.MethodPatch:
		body, _ := io.ReadAll(r.Body)
		patch := decode[api.Table](bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"expirationTime":null`)) {
			table.ExpirationTime = 0
		}
		maps.Copy(table.Labels, patch.Labels)
		if patch.Schema != nil {
			// Columns can only be added, and at the end.
			if !strings.HasPrefix(spell(patch.Schema), spell(table.Schema)) {
				return refusal(http.StatusBadRequest)
			}
			for _, field := range patch.Schema.Fields[len(table.Schema.Fields):] {
				_, err = s.db.Exec(fmt.Sprintf("alter table %q add column %q %s", name, field.Name, duckTypes[field.Type]))
			}
			table.Schema = patch.Schema
		}
	default:
		err = s.db.QueryRow(fmt.Sprintf("select count(*) from %q", name)).Scan(&table.NumRows)
	}
	if err != nil {
		return refusal(http.StatusBadRequest)
	}
	return table
}

func spell(schema *api.TableSchema) (text string) {
	for _, field := range schema.Fields {
		text += field.Name + " " + field.Type + ", "
	}
	return text
}

func (s *standIn) beginUpload(w http.ResponseWriter, r *http.Request) any {
	if r.FormValue("uploadType") == "resumable" {
		id := rand.Text()
		s.uploads[id] = &upload{job: decode[api.Job](r.Body)}
		w.Header().Set("Location", s.URL+"/session/"+id)
		return nil
	}
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	parts := multipart.NewReader(r.Body, parameters["boundary"])
	var contents [2][]byte
	for i := range contents {
		part, err := parts.NextPart()
		if err == nil {
			contents[i], err = io.ReadAll(part)
		}
		if err != nil {
			return refusal(http.StatusBadRequest)
		}
	}
	return s.insertJob(decode[api.Job](strings.NewReader(string(contents[0]))), contents[1])
}

func (s *standIn) continueUpload(w http.ResponseWriter, r *http.Request) any {
	u := s.uploads[r.PathValue("id")]
	chunk, _ := io.ReadAll(r.Body)
	if u.data = append(u.data, chunk...); strings.HasSuffix(r.Header.Get("Content-Range"), "/*") {
		w.Header().Set("X-Http-Status-Code-Override", "308")
		return nil
	}
	return s.insertJob(u.job, u.data)
}

// insertJob leaves a job running: it takes effect when it is next asked about.
func (s *standIn) insertJob(job *api.Job, data []byte) any {
	id := job.JobReference.JobId
	if s.jobs[id] != nil {
		return refusal(http.StatusConflict)
	}
	if !jobID.MatchString(id) || job.JobReference.Location != "europe-north1" || os.WriteFile(filepath.Join(s.dir, id), data, 0o600) != nil {
		return refusal(http.StatusBadRequest)
	}
	s.jobs[id], job.Status, job.UserEmail = job, &api.JobStatus{State: "PENDING"}, s.account
	return job
}

func (s *standIn) job(_ http.ResponseWriter, r *http.Request) any {
	id := r.PathValue("id")
	job := s.jobs[id]
	switch {
	case job == nil || r.FormValue("location") != "europe-north1":
		return refusal(http.StatusNotFound)
	case job.UserEmail != s.account:
		return refusal(http.StatusForbidden)
	case job.Status.State == "PENDING":
		job.Status.State = "RUNNING"
	case job.Status.State == "RUNNING":
		job.Status.State = "DONE"
		if len(s.reasons) > 0 && strings.HasSuffix(id, s.failing) {
			s.reasons, job.Status.ErrorResult = s.reasons[1:], &api.ErrorProto{Reason: s.reasons[0], Message: "it broke"}
		} else if err := s.perform(id, job.Configuration); err != nil {
			job.Status.ErrorResult = &api.ErrorProto{Reason: "invalid", Message: err.Error()}
		}
	}
	return job
}

func (s *standIn) perform(id string, work *api.JobConfiguration) error {
	if load := work.Load; load != nil {
		s.loads++
		rows, name := "select * from read_parquet('"+filepath.Join(s.dir, id)+"')", load.DestinationTable.TableId
		schema, err := s.describe(rows)
		if err != nil || load.SourceFormat != "PARQUET" || s.tables[name] == nil || spell(schema) != spell(s.tables[name].Schema) {
			return fmt.Errorf("the file does not match the table: %w", err)
		}
		_, err = s.db.Exec(fmt.Sprintf("insert into %q %s", name, rows))
		return err
	}
	s.queries++
	q := work.Query
	statement := dialect.Replace(q.Query)
	if q.UseLegacySql == nil || *q.UseLegacySql {
		return fmt.Errorf("this is not legacy SQL: %s", q.Query)
	}
	if strings.Count(q.Query, "PARSE_JSON(") != strings.Count(q.Query, "wide_number_mode") {
		// BigQuery says so of some ordinary numbers, such as 67.174118. Here any data may have one.
		return errors.New("input number cannot round-trip through string representation")
	}
	if q.DestinationTable != nil {
		name := q.DestinationTable.TableId
		schema, err := s.describe(statement)
		if err != nil || s.tables[name] == nil || q.WriteDisposition != "WRITE_TRUNCATE" {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
		s.tables[name].Schema, statement = schema, fmt.Sprintf("create or replace table %q as %s", name, statement)
	}
	_, err := s.db.Exec(statement)
	return err
}

func (s *standIn) describe(query string) (*api.TableSchema, error) {
	columns, err := s.column("select column_name || ' ' || column_type from (describe " + query + ")")
	schema := &api.TableSchema{}
	for _, column := range columns {
		name, duckType, _ := strings.Cut(column, " ")
		for bigType, each := range duckTypes {
			if each == duckType {
				schema.Fields = append(schema.Fields, &api.TableFieldSchema{Name: name, Type: bigType})
			}
		}
	}
	return schema, err
}

func (s *standIn) column(query string) (values []string, _ error) {
	rows, err := s.db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
