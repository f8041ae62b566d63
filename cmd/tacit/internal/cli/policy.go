package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
)

// loadCatalogue returns the catalogue by which -config, or else the project, judges jobs.
func loadCatalogue(cmd *cli.Command) (*capability.Catalogue, error) {
	p, err := findProject()
	if err != nil {
		return nil, err
	}
	policy, _, err := projectPolicy(cmd, p, onRequest)
	if err != nil {
		return nil, err
	}
	catalogue := cmp.Or(policy.Admission.Catalogue, capability.Builtin())
	if policy.Admission.Advertised {
		return catalogue.Advertised(), nil
	}
	return catalogue, nil
}

// loadConfig reads a configuration, and prints its warnings.
func loadConfig(cmd *cli.Command, paths []string) (*config.Config, error) {
	loaded, err := config.Load(paths...)
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	for _, warning := range loaded.Warnings {
		warnf(cmd, "%s", warning)
	}
	return loaded, nil
}

// loadIndex indexes the nodes of -nodes; without it, the index is nil.
func loadIndex(ctx context.Context, cmd *cli.Command) (*feasible.Index, error) {
	if !cmd.IsSet("nodes") {
		return nil, nil
	}
	if cmd.String("nodes") == "" { // an unset shell variable must not switch the check off
		return nil, usageErrorf(cmd, "-nodes is empty; give it a file, a folder or a URL")
	}
	nodes, err := loadNodes(ctx, cmd, cmd.String("nodes"))
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	return indexFor(cmd, nodes), nil
}

// indexFor indexes nodes as the server that places work on them reads them.
func indexFor(cmd *cli.Command, nodes []*spec.Node) *feasible.Index {
	hasAgent := slices.ContainsFunc(nodes, func(n *spec.Node) bool { return n != nil && n.Attributes[spec.AttrAgent] != "" })
	if target := cmd.String("target"); target == "embedded" || target == "" && hasAgent {
		return feasible.NewIndex(nodes...)
	}
	return feasible.NewNomadIndex(nodes...)
}
