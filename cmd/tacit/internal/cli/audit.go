package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

const clusterHelp = "It reads every namespace unless one is named. Jobs are judged by -config or, without it,\n" +
	"by a Tacit server's own configuration.\n\n"

func auditCommand() *cli.Command {
	return &cli.Command{
		Name:  "audit",
		Usage: "Find jobs that lack their constraints, work on nodes that cannot support it, and tasks that died at start",
		Description: "Exits 0 if it finds nothing, 1 if it finds something, and 2 if it cannot read the cluster.\n" + clusterHelp + examples(
			"tacit audit",
			"tacit audit -fix",
			"tacit audit -address http://127.0.0.1:4646 -config tacit.hcl -json",
		),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "fix", Usage: "register jobs again through the gateway, so that they gain their constraints"},
			configFlag(), jsonFlag(),
		),
		Action: runAudit,
	}
}

func runAudit(ctx context.Context, cmd *cli.Command) error {
	if err := wantArgs(cmd, 0, 0); err != nil {
		return err
	}
	cluster, err := readCluster(ctx, cmd)
	if err != nil {
		return exit(exitUsage, err)
	}
	var mended []audit.Mended
	if cmd.Bool("fix") {
		if mended, err = mend(ctx, cmd, cluster); err == nil && len(mended) > 0 {
			cluster, err = readCluster(ctx, cmd)
		}
		if err != nil {
			printMended(stderr(cmd), mended)
			return exit(exitUsage, err)
		}
	}
	report := cluster.Audit()
	report.Mended = mended
	return conclude(cmd, report, report.Clean(), printAudit)
}

func mend(ctx context.Context, cmd *cli.Command, cluster *audit.Cluster) ([]audit.Mended, error) {
	c, err := newClient(cmd)
	if err != nil {
		return nil, err
	}
	return cluster.Mend(ctx, c)
}

func readCluster(ctx context.Context, cmd *cli.Command) (*audit.Cluster, error) {
	var rules *pipeline.Policy
	if cmd.IsSet("config") {
		loaded, err := loadConfig(cmd, cmd.StringSlice("config"))
		if err != nil {
			return nil, err
		}
		rules = &loaded.Policy
	}
	c, err := newClient(cmd)
	if err != nil {
		return nil, err
	}
	return audit.ReadWith(ctx, c.In(cmp.Or(c.Namespace(), "*")), rules)
}

// conclude prints an answer about a cluster, and fails if all is not well.
func conclude[T any](cmd *cli.Command, answer T, well bool, show func(*console.Printer, T)) error {
	if !cmd.Bool("json") {
		show(stdout(cmd), answer)
	} else if err := printJSON(cmd, answer); err != nil {
		return exit(exitUsage, err)
	}
	if !well {
		return exit(exitFailure, nil)
	}
	return nil
}

func printAudit(p *console.Printer, report *audit.Report) {
	checked := report.Checked
	p.Linef("Checked: jobs %d, allocations %d, nodes %d.", checked.Jobs, checked.Allocations, checked.Nodes)
	printMended(p, report.Mended)
	var missing, obsolete, refused []console.Row
	for _, job := range report.Jobs {
		for _, c := range job.Missing {
			missing = append(missing, jobRow(job.JobRef, c.Group, console.Cyan(c.Name), c.Reason))
		}
		for _, c := range job.Obsolete {
			obsolete = append(obsolete, jobRow(job.JobRef, c.Group, console.Cyan(c.Name), c.Expression()))
		}
		for _, text := range job.Errors {
			refused = append(refused, jobRow(job.JobRef, text))
		}
	}
	printJobRows(p, "Jobs that lack constraints", missing, "GROUP", "MISSING", "REASON")
	printJobRows(p, "Jobs with constraints that are no longer called for", obsolete, "GROUP", "NAME", "CONSTRAINT")
	printJobRows(p, "Jobs that would be refused", refused, "ERROR")
	printAffected(p, "Allocations on nodes that cannot support them", report.Allocations)
	printDeaths(p, report.Deaths)
	printLapses(p, report.Lapses)
	printAdvertising(p, report.Advertising)

	p.Blank()
	switch {
	case report.Clean():
		p.Linef("%s", console.Green("Every job has its constraints, and every allocation a node that supports it."))
	case len(missing)+len(obsolete) > 0:
		p.Linef("To mend a job's constraints, register it again through the gateway, or run tacit audit -fix.")
	case len(report.Allocations)+len(refused) > 0:
		p.Linef("A running allocation stays on its node until its job changes or it is stopped.")
	default:
		p.Linef("A death counts until its job changes or stops, or the server drops its allocation.")
	}
}

func jobRow(ref audit.JobRef, cells ...any) console.Row {
	return append(console.Row{ref.Namespace, ref.JobID, ref.Version}, cells...)
}

// printJobRows prints a section of rows made by jobRow, if there are any.
func printJobRows(p *console.Printer, title string, rows []console.Row, header ...string) {
	if len(rows) > 0 {
		p.Heading("%s", title)
		p.Table(append([]string{"NAMESPACE", "JOB", "VERSION"}, header...), rows)
	}
}

func printAffected(p *console.Printer, title string, allocs []audit.Allocation) {
	rows := make([]console.Row, len(allocs))
	for i, a := range allocs {
		rows[i] = jobRow(a.JobRef, a.Group, fmt.Sprintf("%.8s", a.ID), a.Node, unmet(a.Failed))
	}
	printJobRows(p, title, rows, "GROUP", "ALLOC", "NODE", "WHY")
}

func unmet(failed []spec.Failure) string {
	if len(failed) == 0 {
		return "the node goes"
	}
	texts := make([]string, len(failed))
	for i, f := range failed {
		texts[i] = fmt.Sprintf("%s (want %s, have %s)", f.Name, f.Want, cmp.Or(f.Have, "nothing"))
	}
	return strings.Join(texts, "; ")
}
