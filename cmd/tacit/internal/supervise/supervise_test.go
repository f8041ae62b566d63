//go:build e2e && unix

package supervise

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for "tacit supervise".
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != "supervise" {
		m.Run()
	} else if err := Main(os.Stdin, os.Stdout); err != nil {
		panic(err)
	}
}

func shell(t *testing.T, script string) Order {
	dir := t.TempDir()
	return Order{
		Args: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Dir: dir,
		KillTimeout: time.Minute, Record: filepath.Join(dir, "record"),
		Stdout: Log{Path: filepath.Join(dir, "out"), FileSize: 1 << 20, Files: 2},
	}
}

func output(t *testing.T, l Log) string {
	var all []byte
	for offset, end := l.Span(); offset < end; {
		data, err := l.ReadAt(offset, 1<<20)
		if err != nil {
			t.Error(err)
			break
		}
		all, offset = append(all, data...), offset+int64(len(data))
	}
	return string(all)
}

// run carries out an order, and stops the task once it has printed "ready".
func run(t *testing.T, order Order) Exit {
	ctx, stop := context.WithCancel(t.Context())
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		for ctx.Err() == nil && !strings.HasPrefix(output(t, order.Stdout), "ready") {
			time.Sleep(5 * time.Millisecond)
		}
		stop()
	}()
	exit, err := Run(ctx, exec.Command(os.Args[0], "supervise"), order, func() {})
	stop()
	<-watched
	if err != nil {
		t.Fatal(err)
	}
	if recorded, ended := Recover(order.Record); !ended || recorded != exit {
		t.Errorf("the record says %+v, but the task ended as %+v", recorded, exit)
	}
	return exit
}

func TestHowTasksEnd(t *testing.T) {
	const spin = "echo ready; while :; do sleep 0.02; done"
	for name, tc := range map[string]struct {
		script string
		adjust func(*Order)
		want   Exit
		output string
	}{
		"exit code":           {"echo hi; exit 3", nil, Exit{Code: 3}, "hi\n"},
		"signal":              {"kill -TERM $$", nil, Exit{Code: 143, Signal: 15}, ""},
		"its own group":       {"trap '' TERM; kill 0; echo alive", nil, Exit{}, "alive\n"},
		"input":               {"cat", func(o *Order) { o.Input = []byte("task") }, Exit{}, "task"},
		"no logs":             {"echo hi", func(o *Order) { o.Stdout = Log{} }, Exit{}, ""},
		"a child holds a log": {"sleep 600 & echo done", nil, Exit{}, "done\n"},
		"default kill signal": {"trap 'echo int; exit 0' INT; " + spin, nil, Exit{Stopped: true}, "ready\nint\n"},
		"kill signal": {"trap 'echo usr1; exit 7' USR1; " + spin, func(o *Order) { o.KillSignal = "SIGUSR1" },
			Exit{Code: 7, Stopped: true}, "ready\nusr1\n"},
		"the whole group is told, and has time": {
			`sh -c "trap 'sleep 0.1; echo child; exit' TERM; ` + spin + `"; echo unreached`, func(o *Order) { o.KillSignal = "SIGTERM" },
			Exit{Code: 143, Signal: 15, Stopped: true}, "ready\nchild\n",
		},
		"kill timeout": {"trap '' INT; " + spin, func(o *Order) { o.KillTimeout = 50 * time.Millisecond },
			Exit{Code: 137, Signal: 9, Stopped: true}, "ready\n"},
		"failed cleanup": {"true", func(o *Order) { o.Cleanup, o.Input = []string{"sh", "-c", "cat; exit 1"}, []byte("vm-7") },
			Exit{Trouble: "cleanup: exit status 1: vm-7"}, ""},
		"not in the task's PATH": {"true", func(o *Order) { o.Env = []string{"PATH=/nowhere"} },
			Exit{StartError: `exec: "sh": executable file not found in $PATH`}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			order := shell(t, tc.script)
			if tc.adjust != nil {
				tc.adjust(&order)
			}
			if exit, got := run(t, order), output(t, order.Stdout); exit != tc.want || got != tc.output {
				t.Errorf("got %+v and %q, want %+v and %q", exit, got, tc.want, tc.output)
			}
		})
	}
}

func TestLogsRotateAndContinue(t *testing.T) {
	l := Log{Path: filepath.Join(t.TempDir(), "t.stdout"), FileSize: 4, Files: 3}
	for _, text := range []string{"abcdef", "gh", "ijklmnopqr"} {
		if err := l.keep(strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	if start, end := l.Span(); start != 8 || end != 18 || output(t, l) != "ijklmnopqr" {
		t.Errorf("the log holds %q, from %d to %d", output(t, l), start, end)
	}
}

func TestUnwritableLogDoesNotBlockTheTask(t *testing.T) {
	input := strings.NewReader(strings.Repeat("x", 1<<20))
	err := Log{Path: filepath.Join(t.TempDir(), "gone", "t.stdout"), FileSize: 4, Files: 1}.keep(input)
	if err == nil || input.Len() != 0 {
		t.Errorf("got %v, with %d bytes unread", err, input.Len())
	}
}

func TestCommandThatIsCutShortTakesItsChildrenWithIt(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := Command(ctx, "sh", "-c", "sleep 90 & echo; wait")
	cmd.Stdout = w
	if err := errors.Join(cmd.Start(), w.Close(), r.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	_, startErr := r.Read(make([]byte, 1))
	cancel()
	_, endErr := io.ReadAll(r) // the pipe ends with the last process that has it
	if err := errors.Join(startErr, endErr); cmd.Wait() == nil || err != nil {
		t.Errorf("it was not killed whole: %v", err)
	}
}
