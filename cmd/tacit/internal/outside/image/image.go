// Package image checks the container images of a submitted job against their
// registries: that they exist, where they run, and who signed them.
package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/pipeline"
)

// Name is the Rule of this package's findings.
const Name = "images"

const (
	codeMissing    = "image-missing"
	codeUnverified = "image-unverified"
	codeUnchecked  = "image-unchecked"
	codeUndecided  = "image-undecided"
)

// Codes lists the codes of this package's findings.
func Codes() []string { return []string{codeMissing, codeUnverified, codeUnchecked, codeUndecided} }

// One job may name so many images, of which so many are looked up at a time.
const (
	mostImages  = 100
	mostLookups = 8
)

// use is one task's image.
type use struct {
	admission.OptionText

	reference name.Reference
}

// Amend is the checker as a [pipeline.Amender]'s Run.
func (c *Checker) Amend(ctx context.Context, job *spec.Job, _ *pipeline.Request) (found pipeline.Amendment, _ error) {
	var uses []use
	results := make(map[string]*result)
	for option := range admission.OptionTexts(job.WithDefaults(), "image") {
		u, fault := c.read(option)
		if fault != nil {
			found.Diagnostics = append(found.Diagnostics, *fault)
		} else if u.reference != nil {
			uses, results[u.reference.Name()] = append(uses, u), &result{reference: u.reference}
		}
	}
	if len(results) > mostImages {
		return found, fmt.Errorf("the job names %d images, and the limit is %d", len(results), mostImages)
	}
	var lookups errgroup.Group
	lookups.SetLimit(mostLookups)
	for _, r := range results {
		lookups.Go(func() error {
			r.err = c.Within(ctx, func(ctx context.Context) error { return c.look(ctx, r) })
			return nil
		})
	}
	_ = lookups.Wait() // each result has its own error
	for _, u := range uses {
		c.conclude(&found, u, results[u.reference.Name()])
	}
	return found, nil
}

// read parses a task's image. The reference is nil for one that is not Tacit's to check.
func (c *Checker) read(option admission.OptionText) (use, *spec.Diagnostic) {
	u, task := use{OptionText: option}, option.Task
	if task.Driver != "docker" && task.Driver != "podman" {
		return u, nil
	}
	for _, scheme := range []string{"docker://", "https://", "http://"} {
		u.Text = strings.TrimPrefix(u.Text, scheme)
	}
	host, _, hasPath := strings.Cut(u.Text, "/")
	registry := name.DefaultRegistry
	if hasPath && (strings.ContainsAny(host, ".:") || host == "localhost") {
		registry = host
	}
	if u.Undecided != "" {
		written := task.Config["image"]
		isNomads := u.Group.Generates(task) && (written == "${meta.connect.sidecar_image}" || written == "${meta.connect.gateway_image}")
		if isNomads || hasPath && !c.lists(registry) {
			return u, nil
		}
		return u, u.finding(c.strictness(), codeUndecided, "Image cannot be checked",
			"holds %.80s, whose value the job does not decide. Write the image out.", u.Undecided)
	}
	reference, err := name.ParseReference(u.Text)
	switch load, _ := task.Config["load"].(string); {
	case !c.lists(registry):
	case task.Driver == "podman" && (!hasPath || registry != host): // the node chooses the registry
	case err != nil:
		return u, u.finding(spec.Error, codeMissing, "Image does not exist", "is not a valid name of an image. Correct it.")
	case load != "":
		return u, u.finding(c.strictness(), codeUndecided, "Image cannot be checked", "is loaded from a file, and not from its registry. Remove config.load.")
	default:
		u.reference = reference
	}
	return u, nil
}

// strictness is the severity of an image that cannot be checked whatever the
// registry does. A signature is a guard, where the rest is a service.
func (c *Checker) strictness() spec.Severity {
	if len(c.Verify) > 0 {
		return spec.Error
	}
	return spec.Warning
}

func (u use) path() spec.Path { return u.Task.Path.Field("Config").Field("image") }

func (u use) finding(severity spec.Severity, code, summary, format string, args ...any) *spec.Diagnostic {
	return &spec.Diagnostic{
		Severity: severity, Code: code, Path: u.path(), Summary: summary,
		Detail: fmt.Sprintf("The image of task %q ", u.Task.Name) + fmt.Sprintf(format, args...),
	}
}

func (c *Checker) conclude(found *pipeline.Amendment, u use, r *result) {
	tell := func(d *spec.Diagnostic) { found.Diagnostics = append(found.Diagnostics, *d) }
	switch {
	case errors.Is(r.err, errMissing):
		tell(u.finding(spec.Error, codeMissing, "Image does not exist", "is %s, which its registry does not have. Correct the name, or push it first.", u.Text))
	case errors.Is(r.err, errUnverified):
		tell(u.finding(spec.Error, codeUnverified, "Image is not verified", "is %s, and %v. Sign it, or use one that is signed.", u.Text, r.err))
	case r.err != nil:
		failure := c.Failure(codeUnchecked, "Image not checked", "The check of "+u.Text+" failed", r.err)
		failure.Path = u.path()
		tell(&failure)
	}
	// These hold even so, for the sake of a job whose error is waived.
	found.Constraints = append(found.Constraints, u.needs(r.platforms)...)
	if _, pinned := u.reference.(name.Digest); c.Pin && !pinned && r.digest != "" {
		value, _ := json.Marshal(u.pinned(r.digest)) // a string
		found.Pins = append(found.Pins, spec.Change{Path: u.path(), Value: value})
	}
}

// pinned keeps the tag for people to read, except for podman, which may refuse both.
func (u use) pinned(digest string) string {
	if u.Task.Driver == "podman" {
		return strings.TrimSuffix(u.Text, ":"+u.reference.Identifier()) + "@" + digest
	}
	return u.Text + "@" + digest
}

// alsoRunBy names the architecture that runs the images of an older one too.
var alsoRunBy = map[string]string{"386": "amd64", "arm": "arm64"}

func (u use) needs(platforms []platform) []spec.Constraint {
	if len(platforms) == 0 {
		return nil
	}
	var names, architectures, systems []string
	for _, p := range platforms {
		names, systems = append(names, p.os+"/"+p.architecture), append(systems, p.os)
		if architectures = append(architectures, p.architecture); alsoRunBy[p.architecture] != "" {
			architectures = append(architectures, alsoRunBy[p.architecture])
		}
	}
	need := func(target, operator, value string) spec.Constraint {
		c := spec.Constraint{
			Name: spec.ImplicitPrefix + "image-platform", Group: u.Group.Name, Task: u.Task.Name, LTarget: target, Operand: operator, RTarget: value,
			Reason: fmt.Sprintf("task %q runs an image for %s", u.Task.Name, strings.Join(distinct(names), ", ")),
		}
		if u.Group.Generates(u.Task) {
			c.Task = ""
		}
		return c
	}
	operator := "="
	if architectures = distinct(architectures); len(architectures) > 1 {
		operator = "set_contains_any"
	}
	needs := []spec.Constraint{need("${attr.cpu.arch}", operator, strings.Join(architectures, ","))}
	switch windows := slices.Contains(systems, "windows"); {
	case windows && len(distinct(systems)) == 1:
		needs = append(needs, need("${attr.kernel.name}", "=", "windows"))
	case !windows && u.Task.Driver == "docker": // Docker runs Linux images on other kernels too
		needs = append(needs, need("${attr.driver.docker.os_type}", "!=", "windows"))
	}
	return needs
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
