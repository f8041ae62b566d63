//go:build e2e

package speed

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) {
	if upstream := os.Getenv("BARE_PROXY_UPSTREAM"); upstream != "" {
		panic(serveBareProxy(os.Getenv("BARE_PROXY_ADDRESS"), upstream))
	}
	harness.Main(m)
}

// BenchmarkServer sends the same requests to both servers. In neither does a
// job fit a node, so each registration ends in a blocked evaluation. Nomad slows
// down as it fills, so reads and registrations are measured both empty and full.
func BenchmarkServer(b *testing.B) {
	for _, load := range []struct {
		job           string
		callers, jobs int
	}{{"typical", callers, 2000}, {"typical", 1, 2000}, {"small", callers, 1000}, {"large", callers, 100}} {
		b.Run(fmt.Sprintf("%s-%d", load.job, load.callers), func(b *testing.B) {
			s, nomad, tacit := loadSample(b, load.job), startNomad(b), startEmbedded(b, "-nodes", harness.Path(b, "fixtures/nodes"))
			heading("Work", "CPU, ms", "Replies a second", "p99, ms")
			show := func(work string, all turns) turns {
				row(work, all.compare("%.3f", cpuMs, less), all.compare("%.0f", perSecond, more), all.compare("%.1f", p99Ms, less))
				return all
			}
			inTurns := func(r request, jobs int) turns { return wrk{r, load.callers, jobs}.alternate(b, nomad, tacit) }
			register := func(from, to int) turns {
				return turns{{nomad.runWith(b, load.callers, s.register(), from, to), tacit.runWith(b, load.callers, s.register(), from, to)}}
			}

			show("Parse", inTurns(s.parse()(anyJob), 0))
			show("Validate", inTurns(s.validate()(anyJob), 0))
			register(0, 1)
			show("Read the only job", inTurns(readAnyJob(""), 1))
			first := show(fmt.Sprintf("Register the first %d jobs", load.jobs), register(1, load.jobs))
			row("The same, until they are evaluated", "", first.compare("%.0f", settled, more), "")
			nomadMB, tacitMB := nomad.memory(b), tacit.memory(b)
			show("Read one of those", inTurns(readAnyJob(""), load.jobs))
			show("Register more", inTurns(s.register()(anyJob), 0))
			fmt.Printf("\nWith %d jobs, Nomad holds %.0f MB and Tacit %.0f MB.\n", load.jobs, nomadMB, tacitMB)
		})
	}
}

func readAnyJob(route string) request {
	return request{method: http.MethodGet, path: "/v1/job/" + placeholder + route}
}

// BenchmarkProcess runs "job validate" of each CLI in turn, and gives medians.
// Nomad's asks its server.
func BenchmarkProcess(b *testing.B) {
	const runs = 41
	env := harness.Endpoint{URL: startNomad(b).url}.Env()
	var times [2][]time.Duration
	var peaks [2][]float64
	for range runs {
		for i, binary := range []string{harness.NomadBinary(b, harness.NomadVersion), harness.TacitBinary(b)} {
			took, peak := runProcess(b, env, binary, "job", "validate", harness.Path(b, "fixtures/bench/typical.nomad.hcl"))
			times[i], peaks[i] = append(times[i], took), append(peaks[i], peak)
		}
	}
	nomadTime, tacitTime, nomadMB, tacitMB := median(times[0]), median(times[1]), median(peaks[0]), median(peaks[1])
	heading("Nomad ms", "Tacit ms", "Faster", "Nomad MB", "Tacit MB", "Smaller")
	row(ms(nomadTime), ms(tacitTime), ratio(nomadTime, tacitTime), nomadMB, tacitMB, ratio(nomadMB, tacitMB))
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// runProcess returns the time and the peak memory, in MB, of a command. GNU time
// takes the peak: a child of this process would be charged with this one's.
func runProcess(b *testing.B, env []string, command ...string) (time.Duration, float64) {
	gnuTime, err := exec.LookPath("time")
	if err != nil {
		b.Skip("GNU time is not installed")
	}
	start := time.Now()
	harness.Run(b, env, command[0], command[1:]...)
	took := time.Since(start)

	out := harness.Run(b, env, gnuTime, append([]string{"-f", "%M"}, command...)...)
	words := strings.Fields(out.Stderr)
	kB, err := strconv.ParseFloat(words[len(words)-1], 64)
	if err != nil || out.Code != 0 {
		b.Fatalf("%s: %s", command, out)
	}
	return took, kB / 1024
}

// BenchmarkGateway sets the gateway's own CPU time against that of the standard
// library's reverse proxy, both in front of one Nomad.
func BenchmarkGateway(b *testing.B) {
	nomad := startNomad(b)
	bare, gateway := startBareProxy(b, nomad), startTacit(b, "-nomad", nomad.url)
	s := loadSample(b, "typical")
	const jobs = 1500
	heading("Request", "CPU, ms", "p99, ms")
	compare := func(work string, all turns) {
		row(work, all.compare("%.3f", cpuMs, more), all.compare("%.1f", p99Ms, more))
	}
	inTurns := func(work string, r request, jobs int) {
		compare(work, wrk{r, callers, jobs}.alternate(b, bare, gateway))
	}

	inTurns("Validate", s.validate()(anyJob), 0)
	throughGateway := gateway.run(b, s.register(), 0, jobs)
	nomad.settledCPU(b)
	compare("Register", turns{{bare.run(b, s.register(), jobs, 2*jobs), throughGateway}})
	nomad.settledCPU(b)
	inTurns("Read a job", readAnyJob(""), jobs)
	inTurns("Read a job's summary, which is only relayed", readAnyJob("/summary"), jobs)
}

func startBareProxy(b *testing.B, upstream target) target {
	address := "127.0.0.1:" + strconv.Itoa(harness.FreePort(b))
	p := harness.Start(b, []string{"BARE_PROXY_ADDRESS=" + address, "BARE_PROXY_UPSTREAM=" + upstream.url}, os.Args[0])
	proxy := target{"http://" + address, p.PID()}
	harness.Eventually(b, func() error { return proxy.send(request{method: http.MethodGet, path: "/v1/status/leader"}) })
	return proxy
}

func serveBareProxy(address, upstream string) error {
	to, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(to)
	proxy.Transport = httpClient.Transport
	return http.ListenAndServe(address, proxy)
}
