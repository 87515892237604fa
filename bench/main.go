// Command bench times millrace beside the tools that an expert would use for the same work.
//
//	go run ./bench [-all] [-scale 0.1] [-pairs 3] [-binary PATH] [-postgres URL] [NAME…]
//
// It exits 1 if a benchmark fails, gives a wrong result or, at full scale, misses its target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// benchmarks is every benchmark, in the order of the report.
func benchmarks() []benchmark {
	return []benchmark{
		filingsIntoPostgres(),
		filingsOnWorkers(),
		firstLoadIntoPostgres(),
		nextDayIntoPostgres(),
		firstLoadIntoDuckDB(),
		nextDayIntoDuckDB(),
		nothingNew(),
		largeLoad(),
		smallBatch(),
		manySources(),
		yearOfSnapshots(),
		tinyFiles(),
		jsonLines(),
		fixedWidth(),
		workbook(),
		smallLoad(),
		largeJSON(),
		largeXML(),
		wide(),
		longText(),
		nested(),
		expressions(),
		mariaDBIntoDuckDB(),
		crawl(),
		crawlAgainstScrapy(),
		recrawl(),
		largeCrawl(),
		crawlOnWorkers(),
		modelsAgainstDBT(),
		modelsAgainstSQL(),
		oneModel(),
		modelsAtScale(),
		search(),
		explorer(),
		documents(),
		changedDocuments(),
		manyDocuments(),
		entities(),
		moreEntities(),
		eventsLoaded(),
		eventsAcknowledged(),
		eventsLag(),
		steadyEvents(),
		emitMap(),
		emitStruct(),
		emitNested(),
	}
}

type options struct {
	all      bool
	scale    float64
	pairs    int
	binary   string
	postgres string
}

func main() {
	var o options
	flag.BoolVar(&o.all, "all", false, "also run the benchmarks that take minutes")
	flag.Float64Var(&o.scale, "scale", 1, "size of the inputs; the targets are for 1")
	flag.IntVar(&o.pairs, "pairs", 3, "how many times to run each side")
	flag.StringVar(&o.binary, "binary", "", "the millrace to time (default: build this checkout)")
	flag.StringVar(&o.postgres, "postgres", "", "a server's `URL`, whose user may create databases (default: $MILLRACE_TEST_POSTGRES)")
	flag.Usage = usage
	flag.Parse()
	if o.postgres == "" {
		o.postgres = os.Getenv("MILLRACE_TEST_POSTGRES")
	}

	var err error
	if args := flag.Args(); len(args) == 3 && args[0] == duckDBChild {
		err = printDuckDBValue(args[1], args[2])
	} else if len(args) == 3 && args[0] == documentsChild {
		err = plainPipeline(args[1], args[2])
	} else {
		err = run(o, args)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprint(os.Stderr, "Usage: go run ./bench [flags] [NAME…]\n\n")
	for _, b := range benchmarks() {
		fmt.Fprintf(os.Stderr, "  %-18s %s\n", b.name, b.about)
	}
	fmt.Fprintln(os.Stderr)
	flag.PrintDefaults()
}

func run(o options, names []string) error {
	if o.pairs < 1 || !(o.scale > 0) {
		return errors.New("-pairs and -scale must be above 0")
	}
	chosen, err := choose(benchmarks(), names, o.all)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	h, err := newHarness(ctx, o)
	if err != nil {
		return err
	}
	defer h.close()

	var outcomes []outcome
	for _, b := range chosen {
		outcomes = append(outcomes, h.measure(ctx, b))
		if ctx.Err() != nil {
			break
		}
	}
	return report(os.Stdout, outcomes, o.scale)
}

func choose(all []benchmark, names []string, longToo bool) ([]benchmark, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(all, func(b benchmark) bool { return b.onlyWhenNamed && !longToo }), nil
	}
	var chosen []benchmark
	for _, name := range names {
		i := slices.IndexFunc(all, func(b benchmark) bool { return b.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no benchmark is named %q: -help lists them, and flags go before names", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
