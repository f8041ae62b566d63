// Package taskenv works out what a job itself decides of the references, such as
// ${NOMAD_META_tag}, that a client replaces when it starts a task.
package taskenv

import (
	"cmp"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// maxGrowth bounds the text that the references of one job may stand for. Past
// it they count as undecided.
const maxGrowth = 4 << 20

// Env is the environment of a job, a group or a task. A nil Env decides nothing.
// It is not safe for concurrent use.
type Env struct {
	outer     *Env
	fixed     []variable // the names that Nomad gives
	meta, env block      // of this job, group or task alone

	open    bool   // something may set any variable at run time
	written string // the text of env templates that have no action
	growth  *int
}

// variable is what a key of meta or env gives to a name.
type variable struct {
	key, value string
	contested  bool // another key, or a dispatch, may give it another value
}

// block is a meta or env block.
type block struct {
	entries    map[string]string
	dispatched []string            // the keys that a dispatch may set
	byName     map[string]variable // made when a reference first needs it
}

// Of returns the environment that all of a job's tasks share.
func Of(job *spec.Job) *Env {
	e := &Env{growth: new(int), meta: block{entries: job.Meta}, open: hasComputedKey(job.Meta)}
	e.fixed = []variable{{key: "NOMAD_NAMESPACE", value: spec.Value(job.Namespace)}}
	if p := job.ParameterizedJob; p != nil && !job.Dispatched {
		e.meta.dispatched = slices.Concat(p.MetaRequired, p.MetaOptional)
	} else if job.Periodic == nil { // otherwise each child has its own
		e.fixed = append(e.fixed, variable{key: "NOMAD_JOB_ID", value: spec.Value(job.ID)}, variable{key: "NOMAD_JOB_NAME", value: spec.Value(job.Name)})
	}
	return e
}

// Group returns the environment of one of the job's groups.
func (e *Env) Group(g *nomad.TaskGroup) *Env {
	return e.inner("NOMAD_GROUP_NAME", spec.Value(g.Name), g.Meta)
}

// Task returns the environment of one of the group's tasks.
func (e *Env) Task(t *nomad.Task) *Env {
	task := e.inner("NOMAD_TASK_NAME", t.Name, t.Meta)
	task.env.entries, task.open = t.Env, task.open || hasComputedKey(t.Env)
	var written []string
	for _, template := range t.Templates {
		if template == nil || !spec.Value(template.Envvars) {
			continue
		}
		// An action can print a line of its own, and a template's variables win.
		data := spec.Value(template.EmbeddedTmpl)
		task.open = task.open || spec.Value(template.SourcePath) != "" || strings.Contains(data, cmp.Or(spec.Value(template.LeftDelim), "{{"))
		written = append(written, data)
	}
	task.written = strings.Join(written, "\n")
	return task
}

func (e *Env) inner(name, value string, meta map[string]string) *Env {
	return &Env{
		outer: e, fixed: []variable{{key: name, value: value}}, meta: block{entries: meta},
		open: e.open || hasComputedKey(meta), growth: e.growth,
	}
}

func hasComputedKey(entries map[string]string) bool {
	for key := range entries {
		if strings.Contains(key, "${") {
			return true
		}
	}
	return false
}

// find returns what the block gives to a name, if each key stands for these names.
func (b *block) find(name string, namesOf func(key string) []string) (variable, bool) {
	if b.byName == nil && len(b.entries)+len(b.dispatched) > 0 {
		b.byName = make(map[string]variable, len(b.entries))
		for key, value := range b.entries {
			for _, name := range namesOf(key) {
				old, taken := b.byName[name]
				b.byName[name] = variable{key: key, value: value, contested: old.contested || taken && old.value != value}
			}
		}
		for _, key := range b.dispatched {
			for _, name := range namesOf(key) {
				b.byName[name] = variable{contested: true}
			}
		}
	}
	v, found := b.byName[name]
	return v, found
}

const metaPrefix = "NOMAD_META_"

func metaNames(key string) []string {
	return []string{metaPrefix + Clean(key), metaPrefix + Clean(strings.ToUpper(key))}
}

func envNames(key string) []string { return []string{Clean(key)} }

// Clean makes a variable's name of a key.
func Clean(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, key)
}

// A source is where a variable comes from. Its value can rely only on variables
// of earlier sources, since a client fills in those of one source in no fixed order.
type source int

const (
	fromNomad source = iota
	fromMeta
	fromEnv
	anySource
)

// lookup returns a variable's value, which may have gaps, if the job decides it.
func (e *Env) lookup(name string, before source) (string, bool) {
	if e == nil || e.open || isNodes(name) || *e.growth > maxGrowth {
		return "", false
	}
	if *e.growth += len(e.written) / 64; strings.Contains(e.written, name) {
		return "", false
	}
	v, from, found := e.find(name)
	if !found || v.contested || from >= before {
		return "", false
	}
	if *e.growth += len(v.value); from == fromNomad {
		return v.value, true
	}
	return e.replace(v.value, from), true
}

// isNodes reports whether a name is one that the node or a secrets provider gives.
func isNodes(name string) bool {
	root, _, _ := strings.Cut(name, ".")
	return root == "attr" || root == "meta" || root == "node" || root == "secret" || root == "env"
}

// find returns a name's definition. An inner block's meta replaces an outer one's of
// the same key; any other two definitions contest the name.
func (e *Env) find(name string) (v variable, from source, found bool) {
	add := func(other variable, source source) {
		if !found {
			v, from, found = other, source, true
		} else if other.contested || other.value != v.value && (other.key != v.key || source != from) {
			v.contested = true
		}
	}
	if own, ok := e.env.find(name, envNames); ok {
		add(own, fromEnv)
		v.contested = v.contested || strings.HasPrefix(name, "NOMAD_") // the client may set it too
	}
	for scope := e; scope != nil; scope = scope.outer {
		if strings.HasPrefix(name, metaPrefix) {
			if meta, ok := scope.meta.find(name, metaNames); ok {
				add(meta, fromMeta)
			}
		}
		for _, given := range scope.fixed {
			if given.key == name {
				add(given, fromNomad)
			}
		}
	}
	return v, from, found
}
