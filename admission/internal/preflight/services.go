package preflight

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// endpoint is a service or a check, as far as it has an address.
type endpoint struct {
	path       func() spec.Path
	name       string // of the service
	port, mode string
	isCheck    bool

	// fatal is false for a check of Nomad's own, which only ever fails.
	fatal bool
}

func (e endpoint) String() string {
	if e.isCheck {
		return fmt.Sprintf("A check of service %.80q", e.name)
	}
	return fmt.Sprintf("Service %.80q", e.name)
}

func (e endpoint) outcome() string {
	if e.fatal {
		return "so a client would fail the allocation"
	}
	return "so it can never pass"
}

// eachEndpoint visits a block's services, and those of their checks that need an address.
func eachEndpoint(block spec.Path, services []*nomad.Service, visit func(endpoint)) {
	for i, s := range services {
		service := endpoint{path: func() spec.Path { return block.Item("Services", i) }, name: s.Name, port: s.PortLabel, mode: s.AddressMode, fatal: true}
		if s.Address != "" && s.PortLabel == "0" {
			service.port = ""
		}
		visit(service)
		for k, check := range s.Checks {
			if check.Type != "script" && !check.Expose { // a server gives an exposed check its port
				visit(endpoint{
					path: func() spec.Path { return service.path().Item("Checks", k) }, name: s.Name,
					port: check.PortLabel, mode: check.AddressMode, isCheck: true, fatal: inConsul(s),
				})
			}
		}
	}
}

// checkNetwork checks the group's network against its own services. A server
// checks the ports of a task's services.
func (g *group) checkNetwork() {
	if len(g.Networks) > 0 && g.Networks[0].Hostname != "" && !g.namespace {
		g.report(finding{code: codeNetworkSetting, certain: true, path: g.Path.Item("Networks", 0).Field("Hostname")},
			`Group %q shares the host's network, so a client cannot give it a hostname. Set mode = "bridge", or remove the hostname.`, g.Name)
	}
	eachEndpoint(g.Path, g.Services, func(e endpoint) {
		if strings.HasPrefix(e.mode, "alloc") && !g.namespace {
			g.report(finding{code: codeServiceAddress, certain: e.fatal, path: e.path().Field("AddressMode")},
				`%s wants the allocation's own address, but group %q shares the host's network, %s. Set the network's mode to "bridge", or remove address_mode.`, e, g.Name, e.outcome())
		}
		g.checkServicePort(e)
	})
}

func (g *group) checkServicePort(e endpoint) {
	label := e.port
	if isComputed(label) {
		shared := environment{checker: g.checker, group: g, Task: spec.Task{Task: &nomad.Task{}}}
		label = shared.illustrate(label, false)
		for _, name := range plainReferences(e.port) {
			if presence, _ := shared.lookup(name); presence == absent {
				label = e.port // a client leaves it as it is
			}
		}
	}
	if number, _ := strconv.Atoi(label); label == "" || number > 0 || g.ports[label] || g.generatesPort(label) || taskenv.HasGap(label) {
		return
	}
	f := finding{code: codeServicePort, certain: e.fatal, path: e.path().Field("PortLabel")}
	if !g.full(f) {
		f.fix = usePort(e.port, g.ports)
		g.report(f, "%s names port %.80q, which the network of group %q does not have, %s.%s", e, e.port, g.Name, e.outcome(), portHint(label, g.ports))
	}
}

func portHint(label string, ports set) string {
	if hint := spec.DidYouMean(label, maps.Keys(ports)); hint != "" {
		return hint
	}
	return " Declare it in the group's network block."
}

func usePort(label string, ports set) *spec.Fix {
	if meant := spec.Meant(label, maps.Keys(ports)); meant != "" && strings.EqualFold(meant, label) {
		return &spec.Fix{Title: "Use port " + meant, Old: label, New: meant} // "http" for "https" may be a port to declare
	}
	return nil
}

func (t *task) checkServices() {
	eachEndpoint(t.Path, t.Services, func(e endpoint) {
		if e.mode == "driver" && t.driver.NoAddress {
			// A client registers a task's services once it has started, and lets it run on.
			t.report(finding{code: codeServiceAddress, path: e.path().Field("AddressMode")},
				`%s wants the driver's address, but %s gives a task none, so the task would run and the service not be found. Remove address_mode, or use "alloc" in a group's service.`, e, t.Driver)
		}
		if !e.isCheck && isComputed(e.name) {
			t.checkServiceName(finding{code: codeServiceName, certain: true, path: e.path().Field("Name")}, e.name)
		}
	})
}

var dnsLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i:[a-z0-9]([a-z0-9-]*[a-z0-9])?)$`) })

// checkServiceName checks the name that a task's service has once its references
// are replaced. A client does not check that of a group's service.
func (t *task) checkServiceName(f finding, name string) {
	for _, reference := range plainReferences(name) {
		presence, family := t.lookup(reference)
		t.requireName(reference, presence, family, "a service's name")
		if f := f; presence >= doubtful && !t.full(f) {
			hint, _ := t.hint(reference, family)
			f.code, f.certain, f.span = codeUnknownReference, presence == absent, spec.Span{Text: "${" + reference + "}"}
			t.report(f, "A service of task %q has ${%.120s} in its name, but nothing gives that name by then: a client checks it before it renders any template.%s", t.Name, reference, hint)
			return
		}
	}
	const longest = 63
	certain, _ := taskenv.Split(t.illustrate(name, false))
	if len(strings.Join(certain, "")) > longest || !dnsLabel().MatchString(strings.Join(certain, "x")) {
		t.report(f, "The name %.120q of a service of task %q is no DNS label once its references are replaced. It may have at most 63 letters, digits and dashes, with no dash at either end.", name, t.Name)
	}
}
