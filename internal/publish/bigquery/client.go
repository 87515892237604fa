package bigquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/jwt"
	api "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/millrace/millrace/internal/stall"
)

const tries = 6

// passingReasons are those for which Google's clients repeat a request or a job. They may come with the status 400 or 403.
var passingReasons = []string{"rateLimitExceeded", "backendError", "internalError", "jobRateLimitExceeded", "jobBackendError", "jobInternalError"}

// Tests change these.
var (
	firstPause = 500 * time.Millisecond
	chunkBytes = googleapi.DefaultUploadChunkSize
)

// client reaches one table, and its dataset.
type client struct {
	*api.Service
	transport               *http.Transport
	project, dataset, table string
	// location is the dataset's, without which a job cannot be found.
	location string
	account  string
}

// CheckKey reads the key file, and contacts nobody.
func (d *Destination) CheckKey(dir string) error {
	_, err := d.key(dir)
	return err
}

// key comes from a file and nothing else: Google's default search would ask a metadata server.
func (d *Destination) key(dir string) (*jwt.Config, error) {
	path := d.KeyFile
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if path = cmp.Or(path, os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")); path == "" {
		return nil, errors.New("name a service account's JSON key in to.key_file, or in GOOGLE_APPLICATION_CREDENTIALS")
	}
	key, err := os.ReadFile(path)
	if err != nil {
		// The path is left out, since people put the key itself in its place.
		return nil, fmt.Errorf("cannot read the key file: %w: give its path in to.key_file or GOOGLE_APPLICATION_CREDENTIALS", errors.Unwrap(err))
	}
	account, err := google.JWTConfigFromJSON(key, api.BigqueryScope)
	if err != nil {
		return nil, fmt.Errorf("%s is not a service account's JSON key: make one with gcloud iam service-accounts keys create", path)
	}
	return account, nil
}

func connect(ctx context.Context, to Destination, dir string) (*client, error) {
	account, err := to.key(dir)
	if err != nil {
		return nil, err
	}
	name := tableName.FindStringSubmatch(to.Table)
	c := &client{project: name[1], dataset: name[2], table: name[3], account: account.Email}
	c.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: stall.Dial}
	signed := account.Client(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: c.transport}))
	c.Service, err = api.NewService(ctx, option.WithHTTPClient(signed), option.WithEndpoint(strings.TrimRight(to.Endpoint, "/")+"/bigquery/v2/"))
	if err != nil {
		return nil, err
	}
	dataset, err := call(ctx, c.Datasets.Get(c.project, c.dataset).Context(ctx).Do)
	if is(err, http.StatusNotFound) {
		err = fmt.Errorf("BigQuery has no dataset %s.%s: create it, in the location that you want", c.project, c.dataset)
	}
	if err != nil {
		c.transport.CloseIdleConnections()
		return nil, err
	}
	c.location = dataset.Location
	return c, nil
}

// call repeats a request that may pass later. All of this package's requests are safe to repeat.
func call[T any](ctx context.Context, do func(...googleapi.CallOption) (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		result, err := do()
		if err != nil && !passes(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pauses()), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0))
}

func pauses() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 20 * firstPause}
}

func passes(err error) bool {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal.Code >= http.StatusInternalServerError || refusal.Code == http.StatusTooManyRequests ||
			len(refusal.Errors) > 0 && slices.Contains(passingReasons, refusal.Errors[0].Reason)
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return !ok || refusal.Response.StatusCode >= http.StatusInternalServerError || refusal.Response.StatusCode == http.StatusTooManyRequests
}

func is(err error, status int) bool {
	refusal, ok := errors.AsType[*googleapi.Error](err)
	return ok && refusal.Code == status
}

func (c *client) reference(table string) *api.TableReference {
	return &api.TableReference{ProjectId: c.project, DatasetId: c.dataset, TableId: table}
}

func (c *client) quote(table string) string {
	return "`" + c.project + "." + c.dataset + "." + table + "`"
}

// find returns nil if there is no such table.
func (c *client) find(ctx context.Context, name string) (*api.Table, error) {
	table, err := call(ctx, c.Tables.Get(c.project, c.dataset, name).Context(ctx).Do)
	if is(err, http.StatusNotFound) {
		return nil, nil
	}
	return table, err
}

// create does nothing if the table exists.
func (c *client) create(ctx context.Context, name string, table *api.Table) error {
	table.TableReference = c.reference(name)
	if _, err := call(ctx, c.Tables.Insert(c.project, c.dataset, table).Context(ctx).Do); !is(err, http.StatusConflict) {
		return err
	}
	return nil
}

func (c *client) drop(ctx context.Context, name string) error {
	_, err := call(ctx, func(...googleapi.CallOption) (any, error) {
		return nil, c.Tables.Delete(c.project, c.dataset, name).Context(ctx).Do()
	})
	if is(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// run starts a job, unless one has that ID already, and waits for it. A job that fails is no error.
func (c *client) run(ctx context.Context, id string, work *api.JobConfiguration, upload io.ReaderAt) (*api.Job, error) {
	job := &api.Job{JobReference: &api.JobReference{ProjectId: c.project, Location: c.location, JobId: id}, Configuration: work}
	_, err := call(ctx, func(...googleapi.CallOption) (*api.Job, error) {
		insert := c.Jobs.Insert(c.project, job).Context(ctx)
		if upload != nil {
			insert.Media(io.NewSectionReader(upload, 0, math.MaxInt64), googleapi.ContentType("application/octet-stream"), googleapi.ChunkSize(chunkBytes))
		}
		return insert.Do()
	})
	if err != nil && !is(err, http.StatusConflict) {
		return nil, err
	}
	return c.await(ctx, id)
}

func (c *client) await(ctx context.Context, id string) (*api.Job, error) {
	for pause := pauses(); ; {
		job, err := call(ctx, c.Jobs.Get(c.project, id).Location(c.location).Context(ctx).Do)
		if err != nil || job.Status.State == "DONE" {
			return job, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause.NextBackOff()):
		}
	}
}

func query(sql string) *api.JobConfiguration {
	return &api.JobConfiguration{Query: &api.JobConfigurationQuery{Query: sql, UseLegacySql: new(false)}}
}

// jobError is a job that has ended badly, and so has changed nothing.
type jobError struct{ id, reason, message string }

func (e *jobError) Error() string {
	return fmt.Sprintf("the job %s failed (%s): %s", e.id, e.reason, e.message)
}

func failure(job *api.Job) error {
	if result := job.Status.ErrorResult; result != nil {
		return &jobError{job.JobReference.JobId, result.Reason, result.Message}
	}
	return nil
}
