//go:build e2e

package speed

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// wrkScript sends one request again and again, with a numbered id for the placeholder.
// Its arguments are the method, the path, the body's file, the first number, and how
// many numbers there are.
const wrkScript = `
local method, path, body, first, count
local sent = 0

function init(args)
  method, path, first, count = args[1], args[2], tonumber(args[4]), tonumber(args[5])
  body = io.open(args[3]):read("*a")
end

function request()
  sent = sent + 1
  local id = "job-" .. (first + sent % count)
  return wrk.format(method, (path:gsub("JOB%-ID", id)), nil, body ~= "" and (body:gsub("JOB%-ID", id)) or nil)
end

function done(summary, latency)
  local e = summary.errors
  print("result", summary.requests, summary.duration, latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout)
end
`

// wrk is a load made by the program of that name. It takes so little CPU that, unlike
// Go's client, it keeps a server on a small machine busy.
type wrk struct {
	request // with the placeholder for a job's id

	callers int
	jobs    int // that the ids go round; or 0, for a new one each time
}

// turn runs the load for a second. Each turn has new ids, unless they go round.
func (w wrk) turn(b *testing.B, t target, turn int) cost {
	b.Helper()
	if _, err := exec.LookPath("wrk"); err != nil {
		b.Skip("wrk is not installed")
	}
	dir := b.TempDir()
	script, body := filepath.Join(dir, "load.lua"), filepath.Join(dir, "body")
	if err := cmp.Or(os.WriteFile(script, []byte(wrkScript), 0o600), os.WriteFile(body, w.body, 0o600)); err != nil {
		b.Fatal(err)
	}
	const idsPerTurn = 1_000_000
	first, count := (w.callers*100+turn)*idsPerTurn, idsPerTurn // apart from those of other loads
	if w.jobs > 0 {
		first, count = 0, w.jobs
	}
	cpu, start := t.settledCPU(b), time.Now()
	out, err := exec.Command("wrk", "-t1", "-d1s", "--timeout", "10s", "-c", strconv.Itoa(w.callers), "-s", script, t.url,
		"--", w.method, w.path, body, strconv.Itoa(first), strconv.Itoa(count)).CombinedOutput()
	var replies, micros, p99, failed int64
	_, result, _ := strings.Cut(string(out), "result")
	if _, unread := fmt.Sscan(result, &replies, &micros, &p99, &failed); err != nil || unread != nil || replies == 0 || failed > 0 {
		b.Fatalf("wrk on %s: %v\n%s", w.path, err, out)
	}
	took := time.Duration(micros) * time.Microsecond
	return cost{
		cpu:       (t.settledCPU(b) - cpu) / time.Duration(replies),
		settled:   float64(replies) / max(took, time.Since(start)-rest).Seconds(),
		perSecond: float64(replies) / took.Seconds(),
		p99:       time.Duration(p99) * time.Microsecond,
	}
}

// turns are the costs of one load on two servers, which took it in turn. A shared
// machine's speed changes by the second.
type turns [][2]cost

// alternate measures two servers, after a turn each to warm up.
func (w wrk) alternate(b *testing.B, first, second target) (all turns) {
	b.Helper()
	for turn := range 1 + 7 {
		all = append(all, [2]cost{w.turn(b, first, turn), w.turn(b, second, turn)})
	}
	return all[1:]
}

// compare gives the medians of a figure on both servers, and the median and the range of
// the ratios between them.
func (all turns) compare(format string, figure func(cost) float64, ratio func(first, second float64) float64) string {
	var first, second, ratios []float64
	for _, pair := range all {
		a, b := figure(pair[0]), figure(pair[1])
		first, second, ratios = append(first, a), append(second, b), append(ratios, ratio(a, b))
	}
	text := fmt.Sprintf(format+" / "+format+": %.1fx", median(first), median(second), median(ratios))
	if len(all) > 1 {
		text += fmt.Sprintf(" (%.1f to %.1f)", slices.Min(ratios), slices.Max(ratios))
	}
	return text
}

func less(first, second float64) float64 { return first / second }
func more(first, second float64) float64 { return second / first }

func cpuMs(c cost) float64     { return c.cpu.Seconds() * 1000 }
func p99Ms(c cost) float64     { return c.p99.Seconds() * 1000 }
func perSecond(c cost) float64 { return c.perSecond }
func settled(c cost) float64   { return c.settled }
