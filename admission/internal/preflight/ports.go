package preflight

import (
	"maps"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// checkDriverNetwork checks the options of config that depend on the network.
func (t *task) checkDriverNetwork() {
	mode, _ := t.Config["network_mode"].(string)
	joins := t.group.namespace && mode == ""
	for _, option := range t.driver.OwnNetwork {
		if value := t.Config[option]; joins && (len(elements(value)) > 0 || isText(value)) {
			t.report(finding{code: codeNetworkSetting, certain: true, path: t.option(option)},
				"Task %q joins the network namespace of its group, and there Docker refuses a container's own %s. Remove it; the group's network block takes a hostname and a dns block.", t.Name, option)
		}
	}
	if t.driver.Ports {
		t.checkPorts(joins, strings.HasPrefix(mode, "container:") || strings.HasPrefix(mode, "task:") || hasSequence(mode))
	}
	if t.driver.PortLabels != "" {
		t.checkPortLabels()
	}
}

func isText(value any) bool {
	text, _ := value.(string)
	return text != "" && !strings.HasPrefix(text, "${") // that may be empty
}

func (t *task) option(name string) spec.Path { return t.Path.Field("Config").Field(name) }

func (t *task) ownPorts() set { return portLabels(spec.Value(t.Resources).Networks) }

// checkPorts checks ports and port_map. A driver ignores the first for a container
// that joins its group's network, or borrows another container's.
func (t *task) checkPorts(joins, borrows bool) {
	ports := elements(t.Config["ports"])
	if _, computed := t.Config["ports"].(string); len(ports) == 0 && !computed && len(mapKeys(t.Config["port_map"])) > 0 && t.ownPorts() == nil {
		t.report(finding{code: codeDriverPort, certain: true, path: t.option("port_map")},
			`Task %q has a port_map, which works only with a network block in the task's own resources. Give the group's port a "to", and list its label in ports.`, t.Name)
	}
	for i, port := range ports {
		written, _ := port.(string)
		label := t.fill(written, true)
		if borrows || written == "" || t.group.ports[label] || t.group.generatesPort(label) {
			continue
		}
		if taskenv.HasGap(label) { // as when it is a port's number
			if label = written; taskenv.HasGap(t.illustrate(written, true)) || t.group.hasNumberedPort() {
				continue
			}
		}
		f, outcome := finding{code: codeDriverPort, certain: !joins, path: t.option("ports").Index(i)}, "so the task would die at its start"
		if joins {
			outcome = "so nothing is published"
		}
		if !t.full(f) {
			f.fix = usePort(written, t.group.ports)
			t.report(f, "Task %q lists %.80q in ports, which is no label in the network of group %q, %s.%s", t.Name, label, t.group.Name, outcome, portHint(label, t.group.ports))
		}
	}
}

func (t *task) checkPortLabels() {
	own := t.ownPorts()
	for _, label := range mapKeys(t.Config[t.driver.PortLabels]) {
		if !own[label] && !t.group.ports[label] && !hasSequence(label) {
			t.report(finding{code: codeDriverPort, certain: own != nil, path: t.option(t.driver.PortLabels), span: spec.Span{Text: label}},
				"Task %q maps port %.80q, which neither the task nor its group has. Declare it in a network block.", t.Name, label)
		}
	}
}

// mapKeys returns the keys of a map, which may be written as several blocks.
func mapKeys(value any) (keys []string) {
	for _, element := range append([]any{value}, elements(value)...) {
		object, _ := element.(map[string]any)
		keys = append(keys, slices.Sorted(maps.Keys(object))...)
	}
	return keys
}
