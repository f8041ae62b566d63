package preflight

import (
	"iter"
	"maps"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// environment is the names that a task has at some step of its start.
type environment struct {
	*checker
	spec.Task
	group  *group
	driver driver

	inherits bool // it has the client's own environment by now
	rendered set  // by its env templates so far
	open     bool // those may set any name

	// These are made when a reference first needs them.
	own, meta set // own has the cleaned forms of the env block's odd names
	values    *taskenv.Env
}

// presence says whether a name exists.
type presence int

const (
	present  presence = iota
	onNode            // it is an attribute or meta, which some nodes have
	doubtful          // nothing in the job sets it, but the client might
	absent
)

// lookup says whether a name exists, and which of Nomad's it is or resembles.
func (e *environment) lookup(name string) (presence, *Family) {
	e.learn()
	if _, set := e.Env[name]; set || e.rendered[name] {
		return present, nil
	}
	if root, key, _ := strings.Cut(name, "."); key != "" && (root == "attr" || root == "meta") {
		return onNode, nil
	}
	family, label := familyOf(name)
	switch {
	case family == nil:
		return e.stranger(name), nil
	case family.Each == "" || e.labelled(family, label):
		if e.has(family.Given) {
			return present, family
		} else if family.Doubtful {
			return doubtful, family
		}
	case !family.Cleaned && e.labelled(&Family{Each: family.Each, Cleaned: true}, label):
		return doubtful, family // old clients clean every name
	}
	if e.open || e.inherits && !strings.HasPrefix(name, "NOMAD_") && !strings.Contains(name, ".") {
		return doubtful, family
	}
	return absent, family
}

// stranger judges a name that neither the job nor Nomad gives.
func (e *environment) stranger(name string) presence {
	switch dotted := strings.Contains(name, "."); {
	case e.open && !dotted && !strings.HasPrefix(name, "NOMAD_"), e.inherits && slices.Contains(usualNames, name):
		return present
	case e.open, e.own[name]: // old clients clean the names of an env block
		return doubtful
	case !e.inherits || dotted:
		return absent
	case strings.HasPrefix(name, "NOMAD_") && name != "NOMAD_ADDR" && e.errors < maxFindings && spec.Closest(name, e.names()) != "":
		return absent
	case name != strings.ToLower(name), strings.HasSuffix(name, "_proxy"), name == "windir":
		return doubtful
	}
	return absent
}

// learn reads the task's env and meta.
func (e *environment) learn() {
	if e.own != nil {
		return
	}
	e.own, e.meta = set{}, metaLabels(e.Meta)
	e.group.learn()
	e.open = e.open || len(spec.Value(e.Resources).Devices) > 0 // a device's plugin sets what it likes
	for key := range e.Env {
		if cleaned := taskenv.Clean(key); cleaned != key {
			e.own[cleaned], e.open = true, e.open || isComputed(key)
		}
	}
}

func isComputed(text string) bool { return strings.Contains(text, "${") }

// computedLabel is in a set of labels that may have any other.
const computedLabel = "${}"

func metaLabels(meta map[string]string, keys ...string) set {
	labels := set{}
	for key := range meta {
		keys = append(keys, key)
	}
	for _, key := range keys {
		if labels[key], labels[strings.ToUpper(key)] = true, true; isComputed(key) {
			labels[computedLabel] = true
		}
	}
	return withCleaned(labels)
}

// withCleaned adds each label's cleaned form, as false, unless that is a label too.
func withCleaned(labels set) set {
	for label := range labels { // a cleaned one that comes up again changes nothing
		if cleaned := taskenv.Clean(label); !labels[cleaned] {
			labels[cleaned] = false
		}
	}
	return labels
}

func isNameRune(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '_' || r == '-'
}

// labels returns the sets of what may follow a prefix.
func (e *environment) labels(each string) []set {
	switch each {
	case "meta":
		return []set{e.meta, e.group.meta, e.checker.meta}
	case "port":
		return []set{e.group.portVariables}
	case "upstream":
		return []set{e.group.upstreams}
	case "identity":
		names := set{}
		for _, id := range e.Identities {
			if id != nil && id.Env {
				names[id.Name] = true
			}
		}
		return []set{withCleaned(names)}
	}
	return nil
}

func (e *environment) labelled(v *Family, label string) bool {
	switch {
	case v.Each == "anything", v.Each == "port" && e.group.generatesPort(label):
		return true
	case v.Each == "port" && !v.Cleaned && v.Given != "task-network":
		return e.group.ports[label] // a port of a task's own network gets only the oldest names
	case v.Each == "identity" && (strings.HasPrefix(label, "vault_") && e.Vault != nil || strings.HasPrefix(label, "consul")):
		return true // a server's default identities may be in the environment
	case v.Each == "secret":
		name, _, _ := strings.Cut(label, ".")
		return slices.ContainsFunc(e.Secrets, func(s *nomad.Secret) bool { return s != nil && s.Name == name })
	}
	return slices.ContainsFunc(e.labels(v.Each), func(labels set) bool {
		written, found := labels[label]
		if v.Cleaned && v.Each != "upstream" { // an upstream has both spellings
			found = found && label == taskenv.Clean(label)
		} else if !v.Cleaned {
			found = written
		}
		return found || labels[computedLabel]
	})
}

// has reports whether the task has a feature on which some names depend.
func (e *environment) has(feature string) bool {
	switch feature {
	case "namespace":
		return e.group.namespace
	case "task-network":
		return len(spec.Value(e.Resources).Networks) > 0
	case "connect":
		return e.group.connect
	case "consul":
		return e.group.connect || e.Consul != nil || e.group.Consul != nil
	case "parent":
		return e.job.Periodic != nil || e.job.ParameterizedJob != nil || spec.Value(e.job.ParentID) != ""
	case "cores":
		return spec.Value(spec.Value(e.Resources).Cores) > 0
	case "identity":
		inEnv := func(id *nomad.WorkloadIdentity) bool { return id != nil && id.Env }
		return inEnv(e.Identity) || slices.ContainsFunc(e.Identities, inEnv)
	case "vault":
		return e.Vault != nil
	case "csi_plugin":
		return e.CSIPluginConfig != nil
	}
	return feature == ""
}

// names yields the names that the task has, to suggest one.
func (e *environment) names() iter.Seq[string] {
	const most = 400 // no more are searched
	names := set{}
	add := func(prefix string, labels iter.Seq[string], cleaned bool) {
		for label := range labels {
			if cleaned {
				label = taskenv.Clean(label)
			}
			if names[prefix+label] = true; len(names) > most {
				return
			}
		}
	}
	add("", maps.Keys(e.Env), false)
	add("", maps.Keys(e.rendered), false)
	for _, v := range Variables() {
		if v.Each == "" && e.has(v.Given) {
			add("", slices.Values(v.Names), false)
		}
		for _, labels := range e.labels(v.Each) {
			for _, prefix := range v.Names {
				add(prefix, written(labels), v.Cleaned)
			}
		}
	}
	return maps.Keys(names)
}

// written yields the labels as the job spells them.
func written(labels set) iter.Seq[string] {
	return func(yield func(string) bool) {
		for label, isWritten := range labels {
			if isWritten && !yield(label) {
				return
			}
		}
	}
}

// fill replaces the references whose values the job decides. The others become
// gaps. A driver's config is HCL; in any other text a client only replaces names.
func (e *environment) fill(text string, inConfig bool) string {
	if !hasSequence(text) {
		return text
	}
	if e.values == nil {
		e.values = e.group.environment().Task(e.Task.Task)
	}
	if inConfig {
		return e.values.Template(text)
	}
	return e.values.Plain(text)
}

// illustrate is fill, with an example for each reference of which only the form is
// known. The result can be judged by its form, and must not be quoted.
func (e *environment) illustrate(text string, inConfig bool) string {
	text = e.fill(text, inConfig)
	_, gaps := taskenv.Split(text)
	for _, gap := range gaps[:min(len(gaps), maxExamples)] {
		name := strings.Trim(gap, "${}")
		for _, example := range examples {
			if name == example.name || strings.HasSuffix(example.name, "_") && strings.HasPrefix(name, example.name) {
				if presence, family := e.lookup(name); presence == onNode || presence == present && family != nil {
					text = strings.Replace(text, taskenv.Gap(gap), example.value, 1)
				}
			}
		}
	}
	return text
}

const maxExamples = 8 // in one text

// hint explains why a name is missing, and offers a near one. Meant is that name
// if it is surely the one.
func (e *environment) hint(name string, family *Family) (hint, meant string) {
	names := e.names()
	for _, candidate := range []string{"node.unique." + strings.TrimPrefix(name, "node."), taskenv.Clean(name)} {
		if candidate != name && slices.Contains(slices.Collect(names), candidate) {
			return ` Did you mean "` + candidate + `"?`, candidate
		}
	}
	if family != nil && family.Each == "" {
		return " " + family.Hint, ""
	}
	if strings.HasPrefix(name, "NOMAD_") || strings.HasPrefix(name, "node.") {
		meant = spec.Meant(name, names)
	}
	if hint = spec.Value(family).Hint; hint != "" {
		hint = " " + hint
	}
	return hint + spec.DidYouMean(name, names), meant
}
