package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const crawlDigest = `select count(*) || ' ' || sum(employees) || ' ' || (select sum(shares) from registry.officers) from registry.companies`

//go:embed crawl_scrapy.py
var scrapySpider []byte

// crawlSize is a site's detail pages, and the size of each.
type crawlSize struct{ pages, pageBytes int }

var usualCrawl = crawlSize{20_000, 20_000}

func crawl() benchmark {
	return benchmark{
		name:     "crawl",
		about:    "20,000 pages of 20 KB archived and loaded, against Colly extracting them to a file",
		baseline: usualCrawl.byColly,
		millrace: usualCrawl.byMillrace(func(first, _ cost) cost { return first }, 1),
		maxRatio: 1,
	}
}

func crawlAgainstScrapy() benchmark {
	b := crawl()
	b.name, b.about = "crawl-scrapy", "the same crawl, against Scrapy extracting it to a file"
	b.baseline, b.maxRatio = usualCrawl.byScrapy, 0.2
	b.needs = []need{func(context.Context, *harness) error {
		_, err := exec.LookPath("scrapy")
		return err
	}}
	return b
}

func recrawl() benchmark {
	return benchmark{
		name:     "recrawl",
		about:    "the same crawl when nothing has changed, against the first",
		baseline: crawl().millrace,
		millrace: usualCrawl.byMillrace(func(_, last cost) cost { return last }, 2),
		maxRatio: 1.0 / 3,
	}
}

func largeCrawl() benchmark {
	size := crawlSize{1_000_000, 1000}
	return benchmark{
		name:     "memory-crawl",
		about:    "peak memory for a crawl and a re-crawl of 1M small pages (runs only when named or with -all)",
		baseline: size.byColly,
		millrace: size.byMillrace(func(first, last cost) cost {
			return cost{seconds: first.seconds, memory: max(first.memory, last.memory)}
		}, 2),
		maxMemory:     500 * megabyte,
		onlyWhenNamed: true,
	}
}

func (s crawlSize) serve(t *trial) string { return t.serveCompanies(t.scaled(s.pages), s.pageBytes) }

// byMillrace crawls some times over, and is charged what charge makes of the first and the last.
func (s crawlSize) byMillrace(charge func(first, last cost) cost, times int) side {
	return func(ctx context.Context, t *trial) (result, error) {
		if err := t.writeCrawl(s.serve(t)); err != nil {
			return result{}, err
		}
		return inDuckDB(ctx, t, crawlDigest, func(db database) (cost, error) {
			costs := make([]cost, times)
			for i := range costs {
				var err error
				if costs[i], err = t.runMillrace(ctx, db); err != nil {
					return cost{}, err
				}
			}
			return charge(costs[0], costs[times-1]), nil
		})
	}
}

func (s crawlSize) byColly(ctx context.Context, t *trial) (result, error) {
	program := filepath.Join(t.scratch, "colly")
	root, _, err := execute(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}"))
	if err == nil {
		_, _, err = execute(exec.CommandContext(ctx, "go", "build", "-C", filepath.Join(root, "bench", "colly"), "-o", program))
	}
	if err != nil {
		return result{}, err
	}
	output := filepath.Join(t.dir, "companies.jsonl")
	return extract(exec.CommandContext(ctx, program, s.serve(t), output), output)
}

func (s crawlSize) byScrapy(ctx context.Context, t *trial) (result, error) {
	spider, output := filepath.Join(t.dir, "crawl_scrapy.py"), filepath.Join(t.dir, "companies.jsonl")
	if err := os.WriteFile(spider, scrapySpider, 0o600); err != nil {
		return result{}, err
	}
	return extract(exec.CommandContext(ctx, "scrapy", "runspider", spider, "-L", "ERROR", "-a", "site="+s.serve(t), "-O", output), output)
}

// extract times a program that writes companies as JSON lines, and gives them the digest that crawlDigest would.
func extract(cmd *exec.Cmd, output string) (result, error) {
	_, c, err := execute(cmd)
	if err != nil {
		return result{}, err
	}
	file, err := os.Open(output)
	if err != nil {
		return result{}, err
	}
	defer file.Close()
	var companies, employees, shares int
	for lines := json.NewDecoder(file); lines.More(); companies++ {
		var company struct {
			Employees int `json:",string"`
			Officers  []struct {
				Shares int `json:",string"`
			}
		}
		if err := lines.Decode(&company); err != nil {
			return result{}, err
		}
		employees += company.Employees
		for _, officer := range company.Officers {
			shares += officer.Shares
		}
	}
	return result{c, fmt.Sprint(companies, employees, shares)}, nil
}
