// Package supervise runs one task under a process of its own, the supervisor.
// That process owns the task's signals, its log files and all its descendants.
//
// The supervisor stops the task when its standard input closes, which the
// system sees to however the agent ends. It holds a lock on a record file while
// it lives, and writes the task's end there. So an agent that starts again
// learns what happened without remembering a process id, which might by then be
// another program's.
package supervise

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// markerVariable, in the environment of a task and so of its descendants, names
// its record. By it they are found if the supervisor itself is killed.
const markerVariable = "TACIT_SUPERVISED"

// Order says what to run.
type Order struct {
	Args  []string // the program and its arguments
	Env   []string
	Dir   string
	Input []byte

	// Cleanup, if set, is a command to run afterwards, with the same input.
	Cleanup []string

	KillSignal  string // one of Signals; SIGINT if empty
	KillTimeout time.Duration

	Stdout, Stderr Log
	Record         string // the file in which to record the end
}

// Exit is how a task ended.
type Exit struct {
	Code   int
	Signal int

	// Stopped marks a task that was told to stop, and so did not finish.
	Stopped bool

	StartError string `json:",omitempty"` // why it never ran
	Trouble    string `json:",omitempty"` // with its logs or its cleanup
}

// Run has the supervisor, a command that calls [Main], carry out an order. It
// calls started once the task runs, and stops the task when ctx ends.
func Run(ctx context.Context, supervisor *exec.Cmd, order Order, started func()) (Exit, error) {
	orders, err := supervisor.StdinPipe()
	if err != nil {
		return Exit{}, err
	}
	news, err := supervisor.StdoutPipe()
	if err != nil {
		return Exit{}, err
	}
	supervisor.SysProcAttr = Detached()
	if err := supervisor.Start(); err != nil {
		return Exit{}, fmt.Errorf("starting the task's supervisor: %w", err)
	}
	sendErr := json.NewEncoder(orders).Encode(order)
	defer context.AfterFunc(ctx, func() { orders.Close() })()

	// The end comes by the pipe too, so that a full disk cannot hide it.
	var exit Exit
	replies := bufio.NewReader(news)
	if mark, _ := replies.ReadByte(); mark == startedMark {
		started()
	}
	readErr := json.NewDecoder(replies).Decode(&exit)
	if waitErr := supervisor.Wait(); readErr != nil {
		killMarked(order.Record)
		return Exit{}, fmt.Errorf("the task's supervisor gave no result: %w", errors.Join(waitErr, sendErr))
	}
	return exit, nil
}

// The first byte of a supervisor's output. The Exit follows it.
const (
	startedMark = '+'
	failedMark  = '-'
)

// Recover waits for any supervisor that still holds a record, and returns the
// end recorded there. If there is none, it kills what is left of the task.
func Recover(record string) (exit Exit, ended bool) {
	data, err := lockedfile.Read(record)
	if errors.Is(err, os.ErrNotExist) {
		return exit, false
	}
	if ended = err == nil && json.Unmarshal(data, &exit) == nil; !ended {
		killMarked(record)
	}
	return exit, ended
}

// Command is for a short call to an operator's program. If ctx ends first, what
// the program has started is killed with it, so a script that hangs leaves nothing.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr, cmd.WaitDelay = Detached(), time.Second
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	return cmd
}

// feed returns a file from which data can be read.
func feed(data []byte) (*os.File, error) {
	r, w, err := os.Pipe()
	if err == nil {
		go func() {
			defer w.Close()
			_, _ = w.Write(data) // a task need not read its input
		}()
	}
	return r, err
}

// closed returns a channel that is closed once r is.
func closed(r io.Reader) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(io.Discard, r) // an error ends it as well
	}()
	return done
}
