package preflight

import (
	"cmp"
	"path"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/internal/templates"
	"github.com/tacit/tacit/admission/spec"
)

// checkTemplates also adds what the templates give to the task's environment and files.
func (t *task) checkTemplates() {
	if len(t.Templates) == 0 {
		return
	}
	reports := make([]templates.Report, len(t.Templates))
	for i, template := range t.Templates {
		at := t.Path.Item("Templates", i)
		t.checkSource(at, template)
		reports[i] = t.inspect(at.Field("EmbeddedTmpl"), template)
	}
	for i, report := range reports { // only now, since no template sees another's variables or file
		if t.openings = append(t.openings, report.Opening); *t.Templates[i].Envvars {
			t.open = t.open || report.Open || *t.Templates[i].SourcePath != ""
			if t.rendered == nil {
				t.rendered = set{}
			}
			for _, name := range report.Sets {
				t.rendered[name] = true
			}
		}
	}
	t.checkDestinations()
}

func (t *task) inspect(at spec.Path, template *nomad.Template) templates.Report {
	text := templates.Of(template)
	if !t.affords(text.Cost(*template.Envvars), at) {
		t.files.anything = true
		return templates.Report{Open: true}
	}
	report := templates.Inspect(text, templates.Options{Env: *template.Envvars, ErrorOnMissingKey: spec.Value(template.ErrMissingKey), Example: t.example})
	for _, f := range report.Faults {
		outcome := "would kill"
		if !f.Certain {
			outcome = "may kill"
		}
		t.report(finding{code: f.Code, certain: f.Certain, path: at, span: f.Span, fix: f.Fix},
			"The template for %.200q %s task %q. %s", *template.DestPath, outcome, t.Name, f.Detail)
	}
	told := set{}
	for _, call := range report.Calls {
		if key := call.Name + " " + call.Argument; !told[key] && !told[call.Name] {
			told[key], told[call.Name] = call.Certain, call.Denied || call.Reads == templates.Vault
			t.checkCall(finding{path: at, span: call.Span}, call)
		}
	}
	return report
}

// example returns what a template reads from a variable, as far as its form goes.
func (t *task) example(name string) (string, bool) {
	if t.unrendered == nil {
		bare, before := *t.Task.Task, t.environment
		bare.Templates = nil // no env template has set anything yet
		before.Task.Task, before.values = &bare, nil
		t.unrendered = &before
	}
	value := t.unrendered.illustrate("${"+name+"}", false)
	return value, !taskenv.HasGap(value) && !isComputed(value)
}

func (t *task) checkCall(f finding, call templates.Call) {
	switch {
	case call.Denied:
		t.files.anything = true // it may write one
		if f.code = codeDeniedFunction; t.Advertised {
			t.require(f.code, "meta.taskdriver.client.template_functions", "set_contains", call.Name, "calls "+call.Name+" in a template")
		} else {
			t.report(f, "Task %q calls %s in a template. That kills it unless the client's template block has a function_denylist without it.", t.Name, call.Name)
		}
	case call.Role == templates.NamesFile:
		t.leaveSandbox(f, call.Argument, ` Inside the allocation, give a whole path, as in print (env "NOMAD_TASK_DIR") "/name".`)
	case call.Role == templates.NamesVariable && call.Certain:
		presence, family := t.lookup(call.Argument)
		t.requireName(call.Argument, presence, family, "a template")
		if f.code, f.certain = templates.CodeCall, presence == absent && !t.rendersEnv(); presence >= doubtful && !t.full(f) {
			hint, _ := t.hint(call.Argument, family)
			t.report(f, "Task %q calls %s for %.120q in a template, but nothing in the job sets that name, and an empty one kills the task.%s", t.Name, call.Name, call.Argument, hint)
		}
	case call.Reads == templates.Vault && t.Vault == nil:
		f.code = codeTemplateVault
		t.report(f, "Task %q calls %s in a template but has no Vault token, so it would retry and never start. Give it a vault block.", t.Name, call.Name)
	case call.Reads == templates.Consul && call.Certain && !t.group.inConsul && t.usesDefaultConsul():
		// With a service in Consul, a server's own constraint does this, and ours would displace it.
		t.require(needConsul, "attr.consul.version", "is_set", "", "calls "+call.Name+" in a template")
	case call.Reads == templates.Variable && call.Certain && call.Argument != "":
		t.checkVariablePath(f, call.Argument)
	}
}

func (t *task) rendersEnv() bool {
	return slices.ContainsFunc(t.Templates, func(template *nomad.Template) bool { return *template.Envvars })
}

func (t *task) usesDefaultConsul() bool {
	return cmp.Or(spec.Value(t.Consul).Cluster, spec.Value(t.group.Consul).Cluster, "default") == "default"
}

func (t *task) leaveSandbox(f finding, file, hint string) {
	if f.code = codeSandbox; t.Advertised {
		t.require(f.code, "meta.taskdriver.client.disable_file_sandbox", "=", "true", "reads a file of the host in a template")
		return
	}
	t.report(f, "A template of task %q reads %.200q on the host. That kills the task unless the client's template block sets disable_file_sandbox.%s", t.Name, file, hint)
}

func (t *task) checkSource(template spec.Path, block *nomad.Template) {
	source := *block.SourcePath
	if source == "" {
		return
	}
	f := finding{code: codeTemplateSource, certain: true, path: template.Field("SourcePath")}
	if *block.EmbeddedTmpl != "" {
		t.report(f, "A template of task %q has both source and data, which a client refuses. Remove one.", t.Name)
		return
	}
	file, known := t.locate(source, false)
	switch {
	case !known:
	case path.IsAbs(file), strings.HasPrefix(file, "../") && !inOwnFolder(file):
		t.leaveSandbox(f.doubted(), source, ` To use a file beside the jobspec, write data = file("name").`)
	case !t.mayHave(file):
		f.certain = t.aloneInFolder() && (inOwnFolder(file) || !t.driver.Chroot)
		t.report(f, `A client reads the source %.200q from the folder of task %q, and no artifact puts it there. To use a file beside the jobspec, write data = file("name").`, source, t.Name)
	}
}

func (t *task) checkDestinations() {
	at := func(i int) finding {
		return finding{code: codeDestination, certain: true, path: t.Path.Item("Templates", i).Field("DestPath")}
	}
	destinations, first := make([]string, len(t.Templates)), map[string]string{}
	for i, template := range t.Templates {
		file := t.destination(*template.DestPath)
		if other, taken := first[file]; !taken {
			first[file] = *template.DestPath
		} else if file != "" && other != *template.DestPath { // a server refuses one spelling twice
			t.report(at(i).doubted(), "Two templates of task %q write %.200q, and either may win. Give each a file of its own.", t.Name, file)
		}
		destinations[i] = file
		t.files.add(file, false)
	}
	for i, file := range destinations {
		switch above := t.files.fileAbove(file); {
		case isStockFolder(file):
			t.report(at(i), `A template of task %q would be written over a folder. Name a file, such as "local/app.conf".`, t.Name)
		case t.fetchedInto[file]:
			t.report(at(i), `A template of task %q would be written over %.200q, which an artifact makes a folder. Name another file, or give the artifact mode = "file".`, t.Name, file)
		case above != "":
			t.report(at(i), "A template of task %q would be written below %.200q, which is a file. Move one of them.", t.Name, above)
		}
	}
}
