//go:build e2e && unix

// Package room holds what Tacit says of room to what real Nomad does: in reports,
// in audits and in forecasts of a drain.
package room

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// client leaves a node 18,000 MHz and 1,000 MB.
func client(rack string) string {
	return `client {
		memory_total_mb = 1200
		meta { rack = "` + rack + `" }
		reserved {
			cpu            = 2000
			memory         = 200
			reserved_ports = "18022"
		}
		host_network "one" {
			cidr           = "127.0.0.1/32"
			reserved_ports = "18023"
		}
		host_network "wide" { cidr = "127.0.0.0/8" }
		host_network "both" { interface = "lo" }
		host_network "empty" { cidr = "192.0.2.0/24" }
	}`
}

func TestAgainstNomad(t *testing.T) {
	cluster := harness.StartCluster(t, harness.ClusterOptions{
		Clients:  []string{"1.6.3", "1.9.7", "1.11.3"},
		Settings: map[string]string{"c1-1.6.3": client("a"), "c2-1.9.7": client("a"), "c3-1.11.3": client("b")},
	})
	t.Run("reports agree with plans", func(t *testing.T) { reportsAgreeWithPlans(t, cluster) })
	t.Run("audit lists deaths", func(t *testing.T) { auditListsDeaths(t, cluster) })
	t.Run("audit mends jobs", func(t *testing.T) { auditMendsJobs(t, cluster) })
	t.Run("impact agrees with a drain", func(t *testing.T) { impactAgreesWithADrain(t, cluster) })
}

func job(id, kind string, body ...string) string {
	return fmt.Sprintf("job %q {\ntype = %q\n%s\n}", id, kind, strings.Join(body, "\n"))
}

func group(name string, count int, body ...string) string {
	return fmt.Sprintf("group %q {\ncount = %d\n%s\n}", name, count, strings.Join(body, "\n"))
}

func task(name, resources string, body ...string) string {
	return fmt.Sprintf("task %q {\ndriver = \"raw_exec\"\nconfig {\ncommand = \"/bin/sleep\"\nargs = [\"300\"]\n}\nresources {\n%s\n}\n%s\n}",
		name, resources, strings.Join(body, "\n"))
}

func memory(mb int) string { return fmt.Sprintf("memory = %d", mb) }

func lifecycle(hook string, sidecar bool) string {
	return fmt.Sprintf("lifecycle {\nhook = %q\nsidecar = %t\n}", hook, sidecar)
}

func port(settings ...string) string {
	return "network {\nport \"p\" {\n" + strings.Join(settings, "\n") + "\n}\n}"
}

const distinctHosts = "constraint { distinct_hosts = true }"

func reportsAgreeWithPlans(t *testing.T, cluster *harness.Cluster) {
	small := task("t", memory(16))
	service := func(count int, body ...string) string { return job("j", "service", group("g", count, body...)) }
	beside := func(hook string, sidecar bool, mb int) string {
		return service(1, task("main", memory(600)), task("other", memory(mb), lifecycle(hook, sidecar)))
	}
	perRack := "constraint {\ndistinct_property = \"${meta.rack}\"\nvalue = 2\n}"
	nodes := harness.WriteFile(t, "nodes.json", cluster.Tacit(t, "node", "export").Stdout)
	api := cluster.Client(t)

	for name, text := range map[string]string{
		"all the memory":             service(3, task("t", memory(1000))),
		"reserved memory":            service(1, task("t", memory(1001))),
		"all the cpu":                service(3, task("t", "cpu = 18000")),
		"reserved cpu":               service(1, task("t", "cpu = 18001")),
		"one core":                   service(1, task("t", "cores = 1")),
		"too many cores":             service(1, task("t", "cores = 4000")),
		"a core and all the cpu":     service(1, task("t", "cores = 1"), task("other", "cpu = 18000")),
		"memory for secrets":         service(1, task("t", "memory = 900\nsecrets = 200")),
		"too much disk":              service(1, "ephemeral_disk { size = 900000000 }", small),
		"memory_max":                 service(1, task("t", "memory = 500\nmemory_max = 90000")),
		"count by size":              service(10, task("t", memory(400))),
		"count of zero":              service(0, task("t", memory(5000))),
		"prestart":                   beside("prestart", false, 900),
		"large prestart":             beside("prestart", false, 1100),
		"prestart sidecar":           beside("prestart", true, 500),
		"poststart":                  beside("poststart", false, 500),
		"poststart sidecar":          beside("poststart", true, 500),
		"poststop":                   beside("poststop", false, 900),
		"distinct hosts":             service(3, distinctHosts, small),
		"too few hosts":              service(5, distinctHosts, small),
		"distinct hosts off":         service(5, "constraint {\noperator = \"distinct_hosts\"\nvalue = \"false\"\n}", small),
		"too few racks":              service(7, perRack, small),
		"racks and hosts":            service(4, perRack, distinctHosts, small),
		"static port":                service(3, port("static = 18250"), small),
		"static port, many":          service(9, port("static = 18250"), small),
		"dynamic port, many":         service(9, port(), small),
		"reserved port":              service(1, port("static = 18022"), small),
		"shared port":                service(9, port("static = 18022", "ignore_collision = true"), small),
		"port of a host network":     service(4, port("static = 18250", `host_network = "one"`), small),
		"port of a wide network":     service(4, port("static = 18250", `host_network = "wide"`), small),
		"port of an interface":       service(6, port("static = 18250", `host_network = "both"`), small),
		"port of an interface, many": service(7, port("static = 18250", `host_network = "both"`), small),
		"network without an address": service(1, port(`host_network = "empty"`), small),
		"reserved in a host network": service(1, port("static = 18023", `host_network = "one"`), small),
		"reserved in all networks":   service(1, port("static = 18022", `host_network = "one"`), small),
		"groups on distinct hosts":   job("j", "service", distinctHosts, group("a", 2, small), group("b", 2, small)),
		"each on distinct hosts":     job("j", "service", group("a", 3, distinctHosts, small), group("b", 3, distinctHosts, small)),
		"groups with one port":       job("j", "service", group("a", 5, port("static = 18250"), small), group("b", 2, port("static = 18250"), small)),
		"some groups with one port":  job("j", "service", group("a", 5, port("static = 18250"), small), group("b", 2, port("static = 18250"), small), group("c", 1, small)),
		"groups by size":             job("j", "service", group("a", 3, task("t", memory(900))), group("b", 2, task("t", memory(200)))),
		"large batch":                job("j", "batch", group("g", 1, task("t", memory(1001)))),
		"system":                     job("j", "system", group("g", 1, port("static = 18250"), task("t", memory(1000)))),
		"large system":               job("j", "system", group("g", 1, task("t", memory(1001)))),
	} {
		t.Run(name, func(t *testing.T) {
			parsed, err := api.Jobs().ParseHCL(text, true)
			if err != nil {
				t.Fatal(err)
			}
			plan, _, err := api.Jobs().Plan(parsed, false, nil)
			if err != nil {
				t.Fatal(err)
			}
			out := cluster.Tacit(t, "job", "validate", "-json", "-nodes", nodes, harness.WriteFile(t, "j.hcl", text))
			var report spec.Report
			if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil || !report.Valid() {
				t.Fatalf("validate gave:\n%s", out)
			}
			if failed := len(plan.FailedTGAllocs) > 0; failed != (out.Code == 3) {
				t.Fatalf("Nomad leaves %d unplaced, and validate exits %d: %s", unplaced(plan), out.Code, report.Warnings)
			}
			if short := report.Feasibility[0].Shortfall; short != nil && short.Groups == nil && *parsed.Type == "service" && short.Count-short.Fit != unplaced(plan) {
				t.Errorf("Nomad leaves %d unplaced, but %s", unplaced(plan), short)
			}
		})
	}
}

func unplaced(plan *nomad.JobPlanResponse) (n int) {
	for _, failure := range plan.FailedTGAllocs {
		n += 1 + failure.CoalescedFailures
	}
	return n
}
