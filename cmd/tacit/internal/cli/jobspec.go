package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strings"
	"unicode/utf8"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/input"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
	"github.com/tacit/tacit/hcl"
)

// jobspecFlags returns a command's own flags and those that shape a jobspec.
func jobspecFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		&cli.StringSliceFlag{Name: "var", Usage: "set a variable, as `NAME=VALUE`; NOMAD_VAR_<name> does too"},
		&cli.StringSliceFlag{Name: "var-file", TakesFile: true, Usage: "read variables from `FILE`"},
		&cli.BoolFlag{Name: "hcl2-strict", Value: true, Usage: "refuse a value for an undeclared variable; -hcl2-strict=false only warns"},
		&cli.StringFlag{Name: "workspace", Sources: cli.EnvVars("TACIT_WORKSPACE"), Usage: "the `NAME` that workspace.name stands for"},
	)
}

// readingFlags reads the flags of jobspecFlags, and the namespace.
func readingFlags(cmd *cli.Command) (r project.Reading, _ error) {
	if name := cmd.String("namespace"); name != nomad.AllNamespacesNamespace {
		r.Namespace = name
	}
	r.Options = hcl.Options{
		Vars: cmd.StringSlice("var"), Env: os.Environ(), Lenient: !cmd.Bool("hcl2-strict"),
		Workspace: cmd.String("workspace"), Files: true,
	}
	for _, setting := range r.Vars {
		if name, _, ok := strings.Cut(setting, "="); !ok || name == "" {
			return r, usageErrorf(cmd, "-var takes NAME=VALUE, not %q", setting)
		}
	}
	if err := stdinOnce(cmd); err != nil {
		return r, err
	}
	for _, path := range cmd.StringSlice("var-file") {
		data, err := input.Read(path, input.MaxJobspec)
		if err != nil {
			return r, exit(exitUsage, err)
		}
		r.VarFiles = append(r.VarFiles, hcl.Source{Name: input.Name(path), Data: data})
	}
	return r, nil
}

// stdinOnce refuses a command line whose second reader would find nothing.
func stdinOnce(cmd *cli.Command) error {
	readers := 0
	for _, paths := range [][]string{cmd.Args().Slice(), cmd.StringSlice("var-file"), {cmd.String("nodes")}} {
		for _, path := range paths {
			if path == input.Stdin {
				readers++
			}
		}
	}
	if readers > 1 {
		return usageErrorf(cmd, "only one input can be standard input (-)")
	}
	return nil
}

// jobspec is a job with the text and the variables that it came from.
type jobspec struct {
	*hcl.File

	source []byte
	opts   project.Reading
}

// readJobspec parses the file that is a command's one argument, and prints
// what the parser has to say of it.
func readJobspec(cmd *cli.Command) (*jobspec, error) {
	if err := wantArgs(cmd, 1, 1); err != nil {
		return nil, err
	}
	opts, err := soleReading(cmd, cmd.Args().First())
	if err != nil {
		return nil, err
	}
	source, err := input.Read(cmd.Args().First(), input.MaxJobspec)
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	file, diags := hcl.Parse(source, opts.Options)
	complain(cmd).Diagnostics(opts.Filename, diags)
	if diags.HasErrors() {
		return nil, exit(exitFailure, nil)
	}
	return &jobspec{file, source, opts}, nil
}

// soleReading returns how to read the job of a command that takes one job.
func soleReading(cmd *cli.Command, path string) (project.Reading, error) {
	flags, err := readingFlags(cmd)
	if err != nil {
		return flags, err
	}
	p, err := findProject()
	if err != nil {
		return flags, err
	}
	if flags.Limits, err = readingLimits(cmd, p); err != nil {
		return flags, err
	}
	for _, notice := range append(p.Idle(), p.Overlooked(path)...) {
		warnf(cmd, "%s", notice)
	}
	readings, err := p.Readings(path, flags)
	if err != nil {
		return flags, exit(exitUsage, err)
	}
	if len(readings) > 1 {
		var ways strings.Builder
		for _, r := range readings {
			fmt.Fprintf(&ways, "\n  with %s", cmp.Or(r.Given, "nothing"))
		}
		return flags, usageErrorf(cmd, "%s reads %s in %d ways; choose one with -namespace, -workspace or -var-file:%s", p.Path, path, len(readings), &ways)
	}
	return readings[0], nil
}

// client returns a client for the job's own namespace and region. As with
// Nomad's CLI, they win over the flags.
func (j *jobspec) client(cmd *cli.Command) (*client.Client, error) {
	prefer := func(what, written, asked string) string {
		if written != "" && asked != "" && written != asked {
			warnf(cmd, "using the jobspec's %s, %q, and not %q", what, written, asked)
		}
		return cmp.Or(written, asked)
	}
	if j.opts.Given != "" {
		stderr(cmd).Linef("From %s: %s", project.FileName, j.opts.Given)
	}
	config := clientConfig(cmd)
	config.Namespace = prefer("namespace", spec.Value(j.Job.Namespace), cmp.Or(j.opts.Namespace, config.Namespace))
	config.Region = prefer("region", spec.Value(j.Job.Region), config.Region)
	return client.New(config)
}

// submission is what the server keeps so that the job's source can be read back.
func (j *jobspec) submission() *nomad.JobSubmission {
	submission := &nomad.JobSubmission{Source: string(j.source), Format: j.Format, VariableFlags: map[string]string{}}
	if !utf8.Valid(j.source) || strings.ContainsRune(submission.Source, 0) {
		submission.Source = decoded(j.source) // JSON cannot carry another encoding
	}
	maps.Copy(submission.VariableFlags, j.EnvVars)
	for _, setting := range j.opts.Vars {
		name, value, _ := strings.Cut(setting, "=")
		submission.VariableFlags[name] = value
	}
	var files []string
	for _, file := range j.opts.VarFiles {
		files = append(files, decoded(file.Data))
	}
	submission.Variables = strings.Join(files, "\n")
	return submission
}

// decoded returns the text of a file that has parsed, and so is known to decode.
func decoded(data []byte) string {
	text, _ := hcl.Text("", data)
	return string(text)
}
