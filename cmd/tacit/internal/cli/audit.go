package cli

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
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
			complain(cmd).Mended(mended)
			return exit(exitUsage, err)
		}
	}
	report := cluster.Audit()
	report.Mended = mended
	return conclude(cmd, report, report.Clean(), func(v view.View) { v.Audit(report) })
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
	if paths := optionalConfig(cmd, func(text string) { warnf(cmd, "%s.", text) }); len(paths) > 0 {
		loaded, err := loadConfig(cmd, paths)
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
