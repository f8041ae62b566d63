package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
)

// findProject reads the .tacit.hcl of the working folder, if it has one.
func findProject() (*project.Project, error) {
	p, err := project.Find(".")
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	return p, nil
}

// An occasion is when jobs are checked.
type occasion int

const (
	onRequest   occasion = iota
	whileTyping          // too often to ask the outside world
)

// newLinter puts together what the flags say and, where they are silent, the
// project. That may be a stranger's, so whatever of it would run a command or
// contact a host is left out, and the notices say so.
func newLinter(ctx context.Context, cmd *cli.Command, p *project.Project, when occasion) (l *lint.Linter, notices []string, err error) {
	l = &lint.Linter{Project: p}
	if l.Flags, err = readingFlags(cmd); err != nil {
		return nil, nil, err
	}
	notices = p.Idle()
	if cmd.Bool("remote") {
		l.Pipeline = pipeline.New(api.Policy{}, nil)
		server := clientConfig(cmd)
		if !cmd.IsSet("address") {
			server.Address, _ = new(environment("ADDR")).Lookup()
		}
		l.Remote, err = client.New(server)
		return l, notices, err
	}
	policy, omitted, err := projectPolicy(cmd, p, when)
	if err != nil {
		return nil, nil, err
	}
	if len(omitted) > 0 {
		notices = append(notices, omission(p, omitted, when))
	}
	switch {
	case cmd.IsSet("nodes") || p.Nodes == "":
		l.Nodes, err = loadIndex(ctx, cmd)
	case p.NodesAreRemote():
		notices = append(notices, fmt.Sprintf("%s by itself contacts no host, so its nodes are left out. To allow that, pass -nodes %s", p.Path, p.Nodes))
	default:
		if l.Nodes, err = indexOf(ctx, cmd, p.Nodes); err != nil {
			err = exit(exitUsage, fmt.Errorf("the nodes of %s: %w", p.Path, err))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	l.Pipeline = pipeline.New(policy, nil)
	l.Target, err = chooseTarget(cmd, l.Nodes)
	return l, notices, err
}

// omission says which steps of a policy are left out, and how to have them.
func omission(p *project.Project, steps []string, when occasion) string {
	names := strings.Join(steps, ", ")
	if when == whileTyping {
		return fmt.Sprintf("These steps of the policy run a command or contact a host, so they are left out while you type: %s. To have them, run tacit job validate with -config.", names)
	}
	return fmt.Sprintf("%s by itself runs no command and contacts no host, so these steps of its policy are left out: %s. To allow them, pass -config %s",
		p.Path, names, strings.Join(p.Config, " -config "))
}
