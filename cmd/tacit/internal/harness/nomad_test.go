package harness

import (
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
