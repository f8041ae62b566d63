package preflight

import (
	"cmp"
	"path"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// checkSecrets checks the secret blocks that read a Nomad variable, as a template would.
func (t *task) checkSecrets() {
	for i, s := range t.Secrets {
		f := finding{code: codeTemplateVariable, path: t.Path.Item("Secrets", i).Field("Path")}
		switch namespace, _ := s.Config["namespace"].(string); {
		case s.Provider != "nomad" || s.Path == "":
		case isComputed(s.Path):
			t.report(f, "A secret of task %q has a reference in its path. Clients up to 1.11.3 at least replace none there, and fail the task. Let the jobspec work the path out.", t.Name)
		case namespace != "":
			t.checkVariablePath(f, s.Path+"@"+namespace)
		default:
			t.checkVariablePath(f, s.Path)
		}
	}
}

// checkVariablePath checks a variable for which the task waits.
func (t *task) checkVariablePath(f finding, query string) {
	f.code = codeTemplateVariable
	if strings.ContainsFunc(query, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune("/~@.", r) }) {
		f.certain = true
		t.report(f, `Task %q would wait for ever: no variable can have the path %.200q. Use letters, digits and "-_~/"; to put a value in a path, use printf.`, t.Name, query)
		return
	}
	if own := t.ownVariables(); !t.toldOfPolicy && t.needsPolicy(query, own) {
		t.toldOfPolicy = true
		t.report(f, "Where ACLs are on, task %q waits for %.200q unless a policy lets the job read it. It needs none for %.200q and the paths above that.", t.Name, query, path.Join(own...))
	}
}

func (t *task) ownVariables() []string {
	return []string{"nomad/jobs", cmp.Or(spec.Value(t.job.ParentID), *t.job.ID), t.group.Name, t.Name}
}

// needsPolicy passes over a path such as nomad/jobs/JOB/settings. That needs one
// too, but whoever files variables so has nearly always written it.
func (t *task) needsPolicy(query string, own []string) bool {
	wanted, namespace, _ := strings.Cut(query, "@")
	if namespace != "" && !strings.HasPrefix(namespace, *t.job.Namespace) {
		return true
	}
	rest := strings.Trim(wanted, "/") + "/"
	for i, step := range own {
		var found bool
		if rest, found = strings.CutPrefix(rest, step+"/"); !found {
			name, _, _ := strings.Cut(rest, "/")
			_, isGroup := t.job.Group(name)
			isTask := slices.ContainsFunc(t.group.Tasks, func(other *nomad.Task) bool { return other.Name == name })
			return i < 2 || isGroup || isTask || spec.Closest(name, slices.Values(own[i:])) != ""
		}
		if rest == "" {
			break
		}
	}
	return false
}
