// Package preflight foresees what a Nomad client would refuse in a job that a
// server accepts: in its templates, runtime references, ports, services and files.
//
// What fails on every stock client is an error. What fails on nodes that lack
// something which they report is a constraint. What depends on data, or on a
// setting that nodes do not report, is a warning. Whatever is in doubt passes.
package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/internal/templates"
	"github.com/tacit/tacit/admission/spec"
)

// The codes of the findings, besides those of package templates.
const (
	codeUnknownReference    = "unknown-reference"
	codeReferenceSyntax     = "reference-syntax"
	codeDeniedFunction      = "template-denied-function"
	codeSandbox             = "template-sandbox"
	codeTemplateSource      = "template-source"
	codeTemplateVault       = "template-vault"
	codeTemplateVariable    = "template-variable"
	codeDestination         = "unwritable-destination"
	codeMissingFile         = "missing-file"
	codeScriptStart         = "script-start"
	codeArtifactChecksum    = "artifact-checksum"
	codeArtifactSource      = "artifact-source"
	codeServicePort         = "service-port"
	codeServiceAddress      = "service-address-mode"
	codeServiceName         = "service-name"
	codeDriverPort          = "driver-port"
	codeNetworkSetting      = "network-setting"
	codeNullCharacter       = "null-character"
	codePreflightIncomplete = "preflight-incomplete"
)

// The names of the constraints that are no finding's.
const (
	needNodeReference   = "node-reference"
	needRuntimeVariable = "runtime-variable"
	needConsul          = "template-consul"
)

var summaries = map[string]string{
	templates.CodeSyntax:          "Template does not parse",
	templates.CodeUnknownFunction: "Unknown template function",
	templates.CodeCall:            "Template fails when it runs",
	templates.CodeEnv:             "Invalid line in an env template",
	codeUnknownReference:          "Unknown runtime reference",
	codeReferenceSyntax:           "Invalid runtime reference",
	codeDeniedFunction:            "Template function is denied by default",
	codeSandbox:                   "Template reads outside its allocation",
	codeTemplateSource:            "Template source cannot be read",
	codeTemplateVault:             "Template reads Vault without a vault block",
	codeTemplateVariable:          "Template may wait for a variable",
	codeDestination:               "Destination cannot be written",
	codeMissingFile:               "Nothing puts the file there",
	codeScriptStart:               "Script has no usable #! line",
	codeArtifactChecksum:          "Artifact cannot be verified",
	codeArtifactSource:            "Artifact cannot be fetched",
	codeServicePort:               "Unknown port",
	codeServiceAddress:            "Address mode has no address",
	codeServiceName:               "Invalid service name on the client",
	codeDriverPort:                "Port cannot be mapped",
	codeNetworkSetting:            "Setting does not suit the network",
	codeNullCharacter:             "Null character",
	codePreflightIncomplete:       "Not everything was checked",
}

// Names returns the code of every finding and the name of every constraint, less
// its prefix.
func Names() []string {
	return slices.AppendSeq([]string{needNodeReference, needRuntimeVariable, needConsul}, maps.Keys(summaries))
}

// Options say where the job is to run.
type Options struct {
	// Advertised says that every client publishes its template settings.
	Advertised bool

	// OnAgents leaves config alone, since Tacit's agents and their drivers read it in
	// their own way. They run no template, artifact or service, so those are checked.
	OnAgents bool
}

// Check judges a job that has its defaults.
func Check(job *spec.Job, opts Options) ([]spec.Constraint, spec.Diagnostics) {
	c := &checker{Options: opts, job: job, budget: jobBudget}
	for g := range job.Groups() {
		group := newGroup(c, g)
		group.checkNetwork()
		for t := range g.AllTasks() {
			task := &task{environment: environment{checker: c, group: group, Task: t, driver: driverNamed(t.Driver)}}
			task.checkServices() // a client does so before it prepares the task's folder
			task.inherits = !task.driver.Image
			task.checkSecrets()
			task.checkArtifacts()
			task.checkTemplates()
			if !opts.OnAgents {
				task.checkReferences()
				task.checkDriverNetwork()
				task.checkProgram()
				task.checkNulls()
			}
		}
	}
	return c.needs, c.diags
}

// checker collects what is found in one job.
type checker struct {
	Options
	job *spec.Job

	needs            []spec.Constraint
	diags            spec.Diagnostics
	errors, warnings int
	budget           int
	incomplete       bool

	// These are made when a reference first needs them.
	meta   set
	values *taskenv.Env
}

// task is a task that is being checked.
type task struct {
	environment
	files        files
	fetchedInto  set          // the folders that artifacts make
	openings     []string     // of what its templates write
	unrendered   *environment // as its templates find it; made when one asks
	toldOfPolicy bool         // for variables
}

// These keep the work and the answer in proportion. The units of a budget are
// tokens that are parsed; no real job comes near either.
const (
	jobBudget   = 200_000
	textBudget  = 20_000 // of one template or string, whose parsers are recursive
	maxFindings = 100    // of each severity
	maxNeeds    = 2000
)

// affords spends some of the budget on a text, or says that it was not checked.
func (c *checker) affords(cost int, path spec.Path) bool {
	if cost > min(c.budget, textBudget) {
		c.giveUp(path)
		return false
	}
	c.budget -= cost
	return true
}

func (c *checker) giveUp(path spec.Path) {
	if !c.incomplete {
		c.incomplete = true
		c.diags = append(c.diags, spec.Diagnostic{
			Severity: spec.Warning, Code: codePreflightIncomplete, Summary: summaries[codePreflightIncomplete], Path: path,
			Detail: "The job has too many template actions, runtime references or faults to go through. What lies here, and perhaps later, may still fail on a client.",
		})
	}
}

// finding is a diagnostic in the making.
type finding struct {
	code    string
	certain bool
	path    spec.Path
	span    spec.Span
	fix     *spec.Fix
}

func (f finding) doubted() finding {
	f.certain = false
	return f
}

// full reports whether there is no room for a finding, which is then not worth making.
func (c *checker) full(f finding) bool {
	full := f.certain && c.errors == maxFindings || !f.certain && c.warnings == maxFindings
	if full {
		c.giveUp(f.path)
	}
	return full
}

func (c *checker) report(f finding, format string, args ...any) {
	if c.full(f) {
		return
	}
	d := spec.Diagnostic{
		Severity: spec.Warning, Code: f.code, Summary: summaries[f.code], Path: f.path, Span: f.span, Fix: f.fix,
		Detail: fmt.Sprintf(format, args...),
	}
	if f.certain {
		d.Severity = spec.Error
		c.errors++
	} else {
		c.warnings++
	}
	c.diags = append(c.diags, d)
}

// require keeps the task to the nodes that pass a constraint.
func (t *task) require(name, target, operand, value, reason string) {
	need := spec.Constraint{
		Name: spec.ImplicitPrefix + name, Group: t.group.Name, Task: t.Name,
		LTarget: "${" + target + "}", Operand: operand, RTarget: value, Reason: fmt.Sprintf("task %q %s", t.Name, reason),
	}
	switch {
	case len(t.needs) > 0 && t.needs[len(t.needs)-1] == need:
	case len(t.needs) == maxNeeds:
		t.giveUp(t.Path)
	default:
		t.needs = append(t.needs, need)
	}
}

// Newer returns the constraint that a client passes if it is newer than what is
// known here, and so could prove a finding wrong. It is false for other findings.
func Newer(d spec.Diagnostic) (spec.Constraint, bool) {
	name := strings.Trim(d.Span.Text, "${ }")
	family, _ := familyOf(name)
	novel := family == nil && (strings.HasPrefix(name, "NOMAD_") || strings.HasPrefix(name, "node."))
	if d.Code != templates.CodeUnknownFunction && (d.Code != codeUnknownReference || !novel) {
		return spec.Constraint{}, false
	}
	return spec.Constraint{LTarget: "${attr.nomad.version}", Operand: "semver", RTarget: "> " + latestClient}, true
}

type set map[string]bool
