package cli

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
	"github.com/tacit/tacit/hcl"
)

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

// projectPolicy reads the policy of -config or else, sealed, that of the project.
func projectPolicy(cmd *cli.Command, p *project.Project, when occasion) (policy api.Policy, omitted []string, err error) {
	paths, chosen := p.Config, cmd.IsSet("config")
	if chosen {
		paths = cmd.StringSlice("config")
	}
	loaded, err := loadConfig(cmd, paths)
	if err != nil {
		return policy, nil, err
	}
	if chosen && when == onRequest {
		return loaded.Policy, nil, nil
	}
	policy, omitted = loaded.Sealed()
	return policy, omitted, nil
}

// readingLimits returns the limits of -config or else of the project. A server judges
// the job, so a project's policy that cannot be read does not stand in its way.
func readingLimits(cmd *cli.Command, p *project.Project) (hcl.Limits, error) {
	if cmd.IsSet("config") {
		policy, _, err := projectPolicy(cmd, p, onRequest)
		return policy.Limits, err
	}
	loaded, err := config.Load(p.Config...)
	if err != nil {
		warnf(cmd, "the default limits apply, as the config of %s cannot be read: %v", p.Path, err)
		return hcl.Limits{}, nil
	}
	return loaded.Policy.Limits, nil
}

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

// optionalConfig returns the paths of -config for a command that has always taken an empty
// one, as an unset shell variable gives, for none. It says so, since a policy may have been meant.
func optionalConfig(cmd *cli.Command, warn func(string)) []string {
	paths := cmd.StringSlice("config")
	if slices.Equal(paths, []string{""}) {
		warn("-config is empty, so no configuration is read")
		return nil
	}
	return paths
}
