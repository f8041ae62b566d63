package outside

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/tacit/tacit/cmd/tacit/internal/supervise"
)

// Run runs a command, without Tacit's own token, and returns what it printed. If
// the command itself says no, the error wraps an [exec.ExitError].
func (t Terms) Run(ctx context.Context, command []string, input []byte) ([]byte, error) {
	stdout, stderr := &bounded{most: MaxAnswer}, &bounded{most: 64 << 10}
	cmd := supervise.Command(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.Dir, bytes.NewReader(input), stdout, stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "NOMAD_TOKEN=") || strings.HasPrefix(variable, "TACIT_TOKEN=")
	})
	switch err := cmd.Run(); {
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, fmt.Errorf("%w%s", err, lastWords(stderr.data))
	case stdout.over:
		return nil, ErrTooLong
	}
	return stdout.data, nil
}

// Runnable returns an error if a command's program is not on this machine.
func Runnable(command []string) (err error) {
	if len(command) > 0 {
		_, err = exec.LookPath(command[0])
	}
	return err
}

// bounded keeps the start of what is written to it.
type bounded struct {
	data []byte
	most int
	over bool
}

func (b *bounded) Write(p []byte) (int, error) {
	room := b.most - len(b.data)
	b.data, b.over = append(b.data, p[:min(room, len(p))]...), b.over || len(p) > room
	return len(p), nil
}

// lastWords returns the last line of a command's complaint, for the end of a message.
func lastWords(stderr []byte) string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(stderr), "?"))
	if text == "" {
		return ""
	}
	return fmt.Sprintf(": %.300s", text[strings.LastIndexByte(text, '\n')+1:])
}
