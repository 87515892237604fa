package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/events"
)

const (
	emitRounds = 100
	// emitsPerRound is less than a batch, so that the client's background work falls between the timed rounds.
	emitsPerRound = 4000
)

type payment struct {
	Amount   int     `json:"amount"`
	Currency string  `json:"currency"`
	Method   string  `json:"method"`
	Fee      float64 `json:"fee"`
	First    bool    `json:"first"`
}

type basket struct {
	Payment payment  `json:"payment"`
	Items   []string `json:"items"`
}

func emitMap() benchmark {
	return emit("map", map[string]any{"amount": 1200, "currency": "EUR", "method": "card", "fee": 0.35, "first": true})
}

func emitStruct() benchmark { return emit("struct", payment{1200, "EUR", "card", 0.35, true}) }

func emitNested() benchmark {
	return emit("nested", &basket{payment{1200, "EUR", "card", 0.35, true}, []string{"tea", "milk", "bread"}})
}

func emit(kind string, data any) benchmark {
	return benchmark{
		name: "emit-" + kind, about: "what the caller of the Go client's Emit pays for 400,000 events, against json.Marshal",
		baseline: marshalEvents(data), millrace: emitEvents(data), maxRatio: 0.5,
	}
}

// dataSum digests events without their IDs and times.
type dataSum struct{ count, sum atomic.Int64 }

func (d *dataSum) add(event []byte) {
	_, data, _ := bytes.Cut(event, []byte(`"data":`))
	d.count.Add(1)
	d.sum.Add(int64(crc32.ChecksumIEEE(data)))
}

func (d *dataSum) String() string { return fmt.Sprint(d.count.Load(), d.sum.Load()) }

func marshalEvents(data any) side {
	return func(_ context.Context, t *trial) (r result, err error) {
		event := events.Event{
			ID: "019c5a6e-8f00-7000-8000-000000000000", Subject: "user:42", Verb: "paid", Object: "invoice:7",
			EmittedAt: time.Now().UTC(), Service: "billing", Process: "web-1:4312", Version: "1", Data: data,
		}
		var written dataSum
		lines := make([][]byte, emitsPerRound)
		for range t.scaled(emitRounds) {
			start := time.Now()
			for i := range lines {
				if lines[i], err = json.Marshal(&event); err != nil {
					return r, err
				}
			}
			r.seconds += time.Since(start).Seconds()
			for _, line := range lines {
				written.add(line)
			}
		}
		r.digest = written.String()
		return r, nil
	}
}

func emitEvents(data any) side {
	return func(ctx context.Context, t *trial) (r result, err error) {
		var received dataSum
		sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if body, err := gzip.NewReader(request.Body); err == nil {
				for lines := bufio.NewScanner(body); lines.Scan(); {
					received.add(lines.Bytes())
				}
			}
			w.WriteHeader(http.StatusAccepted)
		}))
		defer sink.Close()
		client, err := events.New(sink.URL, writeKey, events.Options{})
		if err != nil {
			return r, err
		}
		defer client.Close(ctx)
		for range t.scaled(emitRounds) {
			start := time.Now()
			for range emitsPerRound {
				client.Emit("user:42", "paid", "invoice:7", data)
			}
			r.seconds += time.Since(start).Seconds()
			if err := client.Flush(ctx); err != nil {
				return r, err
			}
		}
		r.digest = received.String()
		return r, nil
	}
}
