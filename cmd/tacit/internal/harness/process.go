package harness

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Output is what a finished command printed, and its exit code.
type Output struct {
	Stdout string
	Stderr string
	Code   int
}

// String returns all that the command printed.
func (o Output) String() string { return o.Stdout + o.Stderr }

// Want fails the test unless the command exited with a code, and printed each text.
func (o Output) Want(t testing.TB, code int, texts ...string) Output {
	t.Helper()
	if o.Code != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(o.String(), text) }) {
		t.Fatalf("want exit code %d and %q, got %d:\n%s", code, texts, o.Code, o)
	}
	return o
}

// Command prepares a program with extra environment variables. It inherits no
// Nomad or Tacit setting, so a test cannot reach a developer's own cluster.
func Command(ctx context.Context, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "NOMAD_") || strings.HasPrefix(v, "TACIT_")
	})
	cmd.Env = slices.Concat(inherited, []string{"CHECKPOINT_DISABLE=1"}, env)
	cmd.WaitDelay = time.Second // a child may outlive it and hold its output open
	return cmd
}

// Run runs a program to its end. Only a failure to run it fails the test.
func Run(t testing.TB, env []string, program string, args ...string) Output {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := Command(ctx, env, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || err != nil && !exited {
		t.Fatalf("%s: %v\n%s%s", cmd, err, &stdout, &stderr)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Process is a program that runs beside the test.
type Process struct {
	cmd  *exec.Cmd
	log  lockedBuffer
	done chan struct{}
}

// Start starts a program, and stops it when the test ends. If the test has
// failed, the end of the program's output is logged.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{cmd: Command(context.Background(), env, program, args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	Must(t, p.cmd.Start())
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // Stop reports the exit code
	}()
	t.Cleanup(func() {
		p.Stop()
		if log := p.Log(); t.Failed() {
			t.Logf("%s:\n%s", p.cmd, log[max(0, len(log)-4000):])
		}
	})
	return p
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns what the program has printed so far.
func (p *Process) Log() string { return p.log.String() }

// Signal sends a signal. A program that has ended ignores it.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Stop asks the program to end, kills it if it will not, and returns its exit
// code.
func (p *Process) Stop() int {
	p.Signal(os.Interrupt)
	select {
	case <-p.done:
	case <-time.After(30 * time.Second):
		p.Kill()
	}
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the program at once.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.done
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
