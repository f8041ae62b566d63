package cli_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tacit/tacit/cmd/tacit/internal/cli"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tacit": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs testdata/script. In a script, $NODES and $JOBS are the
// fixture folders, and $LISTEN is a free address at which $TACIT_ADDR points.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			listen := fmt.Sprintf("127.0.0.1:%d", harness.FreePort(t))
			env.Setenv("LISTEN", listen)
			env.Setenv("TACIT_ADDR", "http://"+listen)
			env.Setenv("NODES", harness.Path(t, "fixtures/nodes"))
			env.Setenv("JOBS", harness.Path(t, "fixtures/jobs"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":     exits,
			"listening": listening,
			"capture":   capture,
		},
	})
}

// exits CODE PROGRAM ARG... is exec with an exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		code = failure.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// listening waits for the script's server.
func listening(ts *testscript.TestScript, _ bool, _ []string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", ts.Getenv("LISTEN"))
		if err == nil {
			ts.Check(conn.Close())
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("the server never listened: %v", err)
		}
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s in stdout", args[1])
	}
	ts.Setenv(args[0], match[1])
}
