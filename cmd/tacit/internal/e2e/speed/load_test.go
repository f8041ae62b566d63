//go:build e2e

package speed

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	callers = 8               // at once, each on a connection of its own
	period  = 3 * time.Second // of one measurement
)

var httpClient = &http.Client{
	Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true},
	Timeout:   time.Minute,
}

// target is a server and the process whose cost is measured.
type target struct {
	url string
	pid int
}

type request struct {
	method, path string
	body         []byte
}

// workload returns its n-th request. No two are alike, so no cache helps.
type workload func(n int) request

func (t target) send(r request) error {
	req, err := http.NewRequest(r.method, t.url+r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(resp.Body)
		return fmt.Errorf("%s %s: %s: %s", r.method, r.path, resp.Status, text)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

// cost is what a load came to.
type cost struct {
	cpu       time.Duration // of the server, for each request
	perSecond float64       // replies
	settled   float64       // likewise, up to the end of the work that they left behind
	p99       time.Duration
}

// measure runs a workload for one period, after a short warm-up.
func (t target) measure(b *testing.B, w workload) cost {
	b.Helper()
	_, warmed := t.drive(b, callers, w, 0, math.MaxInt32, period/6)
	c, _ := t.drive(b, callers, w, warmed, math.MaxInt32, period)
	return c
}

// run makes requests from to to of a workload.
func (t target) run(b *testing.B, w workload, from, to int) cost {
	b.Helper()
	return t.runWith(b, callers, w, from, to)
}

func (t target) runWith(b *testing.B, callers int, w workload, from, to int) cost {
	b.Helper()
	c, _ := t.drive(b, callers, w, from, to, 10*time.Minute)
	return c
}

// drive makes requests from to to, or as many as the time allows, and returns
// the number of the next. Work that the server does after replying counts too.
func (t target) drive(b *testing.B, callers int, w workload, from, to int, limit time.Duration) (cost, int) {
	b.Helper()
	var (
		next      atomic.Int64
		mu        sync.Mutex
		latencies []time.Duration
		group     errgroup.Group
	)
	next.Store(int64(from))
	cpu, start := t.settledCPU(b), time.Now()
	for range callers {
		group.Go(func() error {
			for n := int(next.Add(1)) - 1; n < to && time.Since(start) < limit; n = int(next.Add(1)) - 1 {
				r, sent := w(n), time.Now()
				if err := t.send(r); err != nil {
					return err
				}
				mu.Lock()
				latencies = append(latencies, time.Since(sent))
				mu.Unlock()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	took, count := time.Since(start), len(latencies)
	slices.Sort(latencies)
	cpu = t.settledCPU(b) - cpu
	return cost{
		cpu:       cpu / time.Duration(count),
		settled:   float64(count) / max(took, time.Since(start)-rest).Seconds(),
		perSecond: float64(count) / took.Seconds(),
		p99:       latencies[count*99/100],
	}, int(next.Load())
}

// settledCPU waits until the process is all but idle, and returns its CPU time.
func (t target) settledCPU(b *testing.B) time.Duration {
	before := t.cpu(b)
	for range 600 {
		time.Sleep(rest)
		now := t.cpu(b)
		if now-before <= tick {
			return now
		}
		before = now
	}
	b.Fatal("the server does not come to rest")
	return 0
}

const (
	tick = 10 * time.Millisecond  // the unit of /proc/PID/stat
	rest = 200 * time.Millisecond // this long without more than a tick is idle
)

func (t target) cpu(b *testing.B) time.Duration {
	_, afterName, _ := strings.Cut(t.proc(b, "stat"), ") ")
	fields := strings.Fields(afterName)
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * tick
}

// memory returns the process's own resident memory in MB. Mapped files, such as
// the binary and the data file, are the kernel's to drop and are left out.
func (t target) memory(b *testing.B) float64 {
	_, rest, _ := strings.Cut(t.proc(b, "status"), "RssAnon:")
	kB, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kB / 1024
}

func (t target) proc(b *testing.B, name string) string {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", t.pid, name))
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}

func ms(d time.Duration) string { return strconv.FormatFloat(d.Seconds()*1000, 'f', 2, 64) }

func ratio[T time.Duration | float64](a, b T) string {
	return fmt.Sprintf("%.1fx", float64(a)/float64(b))
}

// heading and row print a Markdown table, ready for docs/performance.md.
func heading(names ...any) {
	fmt.Println()
	row(names...)
	fmt.Println(strings.Repeat("| --- ", len(names)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		if f, ok := cell.(float64); ok {
			cell = strconv.FormatFloat(f, 'f', 0, 64)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}
