package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/millrace/millrace/internal/figure"
)

const (
	// quietPeriod is how long a task runs before it is shown at all.
	quietPeriod  = time.Second
	barInterval  = 100 * time.Millisecond
	lineInterval = 10 * time.Second
	barWidth     = 30
)

// Display is a Reporter that draws bars on a terminal, and writes plain lines anywhere else.
type Display struct {
	out      io.Writer
	terminal bool
	closed   chan struct{}
	watchers sync.WaitGroup

	mutex sync.Mutex
	// bars exists only while one is shown, so that it never draws over a command's result.
	bars  *mpb.Progress
	shown int
}

// New returns a Display on out, which must be closed.
func New(out io.Writer) *Display {
	file, isFile := out.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Display{out: out, terminal: terminal, closed: make(chan struct{})}
}

// Close takes down the tasks that never ended.
func (d *Display) Close() {
	close(d.closed)
	d.watchers.Wait()
}

// Note writes a line above any bars.
func (d *Display) Note(format string, args ...any) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	out := d.out
	if d.bars != nil {
		out = d.bars
	}
	_, _ = fmt.Fprintln(out, fmt.Sprintf(format, args...))
}

// Start begins a task, which is shown only if it lasts a second.
func (d *Display) Start(label, unit string, total int64) Task {
	t := &task{label: label, unit: unit, total: total, done: make(chan struct{}), gone: make(chan struct{})}
	d.watchers.Go(func() {
		defer close(t.gone)
		d.watch(t)
	})
	return t
}

func (d *Display) watch(t *task) {
	began := time.Now()
	if !d.lasts(t, quietPeriod) {
		return
	}
	if d.terminal {
		d.drawBar(t)
	} else {
		for running := true; running; running = d.lasts(t, lineInterval) {
			d.Note("%s: %s", t.label, t.standing())
		}
	}
	select {
	case <-t.done:
		d.Note("%s: %s in %s", t.label, amount(t.count.Load(), t.unit), time.Since(began).Round(barInterval))
	default:
	}
}

// lasts waits, and reports whether the task is still running.
func (d *Display) lasts(t *task, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-t.done:
	case <-d.closed:
	}
	return false
}

func (d *Display) drawBar(t *task) {
	var style mpb.BarFillerBuilder = mpb.SpinnerStyle().PositionLeft()
	width := 1
	if t.total > 0 {
		style, width = mpb.BarStyle(), barWidth
	}
	d.mutex.Lock()
	if d.shown++; d.shown == 1 {
		d.bars = mpb.New(mpb.WithOutput(d.out), mpb.WithRefreshRate(barInterval), mpb.WithAutoRefresh())
	}
	// A bar made without a total does not end by itself when an estimate is passed.
	bar, err := d.bars.Add(0, style.Build(), mpb.BarWidth(width),
		mpb.PrependDecorators(decor.Name(t.label)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return t.standing() })))
	d.mutex.Unlock()

	if err == nil {
		bar.SetTotal(t.total, false)
		for running := true; running; running = d.lasts(t, barInterval) {
			bar.SetCurrent(t.count.Load())
		}
		bar.Abort(true)
	}

	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.shown--; d.shown == 0 {
		d.bars.Wait()
		d.bars = nil
	}
}

type task struct {
	label, unit string
	total       int64
	count       atomic.Int64
	once        sync.Once
	// done is closed by the work, and gone once the display has let go of it.
	done, gone chan struct{}
}

func (t *task) Add(count int64) { t.count.Add(count) }

func (t *task) Done() {
	t.once.Do(func() { close(t.done) })
	<-t.gone
}

func (t *task) standing() string {
	count := t.count.Load()
	if t.total <= 0 {
		return amount(count, t.unit)
	}
	return fmt.Sprintf("%d%% of %s", min(100, count*100/t.total), amount(t.total, t.unit))
}

func amount(count int64, unit string) string {
	if unit == Bytes {
		return fmt.Sprintf("% .1f", decor.SizeB1024(count))
	}
	return fmt.Sprintf("%d %s", count, figure.Unit(count, unit))
}
