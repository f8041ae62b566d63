//go:build e2e

package harness

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestClusterAsksForItsToken(t *testing.T) {
	cluster := StartCluster(t, ClusterOptions{Clients: []string{"1.6.3"}, ACL: true, TLS: NewCerts(t)})
	if out := cluster.Nomad(t, "node", "status"); !strings.Contains(out.Stdout, "c1-1.6.3") {
		t.Errorf("with the token:\n%s", out)
	}
	anonymous := Endpoint{URL: cluster.URL, TLS: cluster.TLS}
	if out := anonymous.Nomad(t, "node", "status"); !strings.Contains(out.Stderr, "403") {
		t.Errorf("without the token:\n%s", out)
	}
}

func TestDockerRunsUnderEachClientsSettings(t *testing.T) {
	cluster := StartCluster(t, ClusterOptions{
		Clients:  []string{"1.6.3", NomadVersion},
		Docker:   true,
		Settings: map[string]string{"c1-1.6.3": "plugin \"docker\" {\n config { allow_privileged = true }\n}"},
	})
	job := WriteFile(t, "job.hcl", `job "privileged" {
	  type = "sysbatch"
	  task "t" {
	    driver = "docker"
	    config {
	      image      = "example/app:1"
	      privileged = true
	    }
	    restart { attempts = 0 }
	  }
	}`)
	if out := cluster.Nomad(t, "job", "run", "-detach", job); out.Code != 0 {
		t.Fatal(out)
	}
	api := cluster.Client(t)
	Eventually(t, func() error {
		allocs, _, err := api.Jobs().Allocations("privileged", true, nil)
		got := make(map[string]string)
		for _, a := range allocs {
			got[a.NodeName] = a.ClientStatus
		}
		if want := map[string]string{"c1-1.6.3": "complete", "c2-" + NomadVersion: "failed"}; !maps.Equal(got, want) {
			return errors.Join(err, fmt.Errorf("got %v, want %v", got, want))
		}
		return nil
	})
}
