// Package cli is the command line: it reads a request, calls the packages that do the work, and shows the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/progress"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/warehouse"
)

// commands is the list of commands. Each has a method Run(*app) error, in a file of its name.
type commands struct {
	Directory   string           `short:"C" aliases:"project-dir" default:"." placeholder:"DIR" help:"The project's folder."`
	Vars        string           `placeholder:"YAML" help:"Variables for the models, such as '{year: 2024}'."`
	ShowVersion kong.VersionFlag `name:"version" hidden:""`

	Demo     demoCommand      `cmd:"" help:"Make a small project from fictional data, run it and serve it."`
	Load     loadCommand      `cmd:"" help:"Load a file or a URL into a table, writing the project's files for it."`
	Check    checkCommand     `cmd:"" help:"Check the project's files, without fetching or storing anything."`
	Preview  previewCommand   `cmd:"" help:"Show a source's first rows, failures and unread fields, storing nothing."`
	RunAll   runCommand       `cmd:"" name:"run" help:"Fetch, archive and load, and update the models, entities and indexes that this affects."`
	Serve    serveCommand     `cmd:"" help:"Run the schedules, and serve the dashboard, the explorer and the API."`
	Worker   workerCommand    `cmd:"" help:"Work the jobs of a server, on this machine or another. It needs PostgreSQL."`
	Rebuild  rebuildCommand   `cmd:"" help:"Derive the tables again from the archive."`
	Verify   verifyCommand    `cmd:"" help:"Check every hash in the archive, and that the tables are what it gives."`
	Drill    drillCommand     `cmd:"" help:"Do harm to a scratch project, and show that nothing is lost."`
	Build    buildCommand     `cmd:"" help:"Build and test seeds, models and snapshots."`
	Seed     buildCommand     `cmd:"" help:"Load the seeds."`
	Snapshot buildCommand     `cmd:"" help:"Take the snapshots."`
	Test     testCommand      `cmd:"" help:"Run the tests, and show their failing rows."`
	Compile  compileCommand   `cmd:"" help:"Write the models' SQL under target/compiled."`
	Ls       lsCommand        `cmd:"" aliases:"list" help:"List the models, tests and sources."`
	Publish  publishCommand   `cmd:"" help:"Bring the search indexes and BigQuery tables up to date, or send documents again."`
	Status   statusCommand    `cmd:"" help:"Show each source's freshness, failures, holds and anomalies, or describe tables."`
	Fresh    freshnessCommand `cmd:"" name:"freshness" help:"Check that the sources are fresh."`
	Failures failuresCommand  `cmd:"" help:"List or accept what was set aside."`
	Approve  approveCommand   `cmd:"" help:"Apply held changes."`
	Pause    pauseCommand     `cmd:"" help:"Keep serve from running sources."`
	Resume   resumeCommand    `cmd:"" help:"Let serve run paused sources again."`
	Reject   rejectCommand    `cmd:"" help:"Close a hold without applying it."`
	Alerts   alertsCommand    `cmd:"" help:"List open alerts, or try the channels."`
	Diff     diffCommand      `cmd:"" help:"Show what the last runs added, changed and removed."`
	Trace    traceCommand     `cmd:"" help:"Show a record's versions and the bytes that each came from."`
	Forget   forgetCommand    `cmd:"" help:"Erase records for good, from the tables, all that is derived and the archive."`
	Search   searchCommand    `cmd:"" help:"Search an embedded index."`
	SQL      sqlCommand       `cmd:"" name:"sql" help:"Query the warehouse."`
	Export   exportCommand    `cmd:"" help:"Write a table or a query as CSV, JSON lines, Parquet or xlsx."`
	Match    matchCommand     `cmd:"" help:"Cluster a file's names, or look them up among the project's entities."`
	Schema   schemaCommand    `cmd:"" help:"Print the JSON Schema of a kind of project file, for an editor."`
	Shell    completeCommand  `cmd:"" name:"completion" help:"Print the script that completes commands and flags in a shell."`
	Version  versionCommand   `cmd:"" help:"Print Millrace's version."`
}

// The exit statuses.
const (
	exitDone      = 0
	exitFailed    = 1
	exitUsage     = 2
	exitAttention = 3
)

// errAttention ends a command that has done its work, and has already said what needs a look.
var errAttention = errors.New("something needs attention")

// Main runs the command in args, which leaves out the program's name, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	var line commands
	answered := false
	parser := kong.Must(&line,
		kong.Name("millrace"),
		kong.Description("Turn messy public data into a tested, searchable database."),
		kong.Vars{"address": server.DefaultAddress, "version": "millrace " + version(), "kinds": strings.Join(kindNames(), ", ")},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { answered = true }))
	if len(args) == 0 {
		parser.Stdout = stderr
		_, _ = parser.Parse([]string{"--help"})
		return exitUsage
	}
	request, err := parser.Parse(args)
	if answered {
		return exitDone
	}
	a := &app{stdout: stdout, stderr: stderr, dir: line.Directory, vars: line.Vars}
	if err != nil {
		return a.report(config.Errorf("%v\nRun \"millrace --help\" for usage.", err))
	}

	display := progress.New(stderr)
	a.progress = safeReporter{display, a}
	ctx, stop := interruptible(a.progress)
	guarded, finish := warehouse.Guard(ctx)
	a.ctx = guarded
	err = finish(request.Run(a))
	if err != nil && ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	stop()
	display.Close()
	return a.report(err)
}

// report shows how a command ended, and is the one place that gives errors their exit statuses.
func (a *app) report(err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errAttention):
		return exitAttention
	}
	status, prefix := exitFailed, "millrace: "
	if mistake, ok := errors.AsType[*config.Error](err); ok {
		status = exitUsage
		if mistake.At.File != "" {
			// Editors jump to a line that starts with its place.
			prefix = ""
		}
	}
	_, _ = fmt.Fprintln(a.stderr, prefix+a.safe(err.Error()))
	return status
}
