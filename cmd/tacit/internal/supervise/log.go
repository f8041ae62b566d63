package supervise

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Log is one stream of output, kept as Nomad keeps it: in the files Path.0,
// Path.1 and so on, of which only the newest remain. The zero Log keeps nothing.
type Log struct {
	Path     string
	FileSize int64
	Files    int
}

func (l Log) file(n int64) string { return l.Path + "." + strconv.FormatInt(n, 10) }

// Span returns the offsets in the stream between which the files reach.
func (l Log) Span() (start, end int64) {
	entries, _ := os.ReadDir(filepath.Dir(l.Path)) // a folder that is gone holds no log
	found := false
	for _, entry := range entries {
		suffix, ours := strings.CutPrefix(entry.Name(), filepath.Base(l.Path)+".")
		n, err := strconv.ParseUint(suffix, 10, 31)
		if !ours || err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			first := int64(n) * l.FileSize
			if !found || first < start {
				start = first
			}
			end, found = max(end, first+min(info.Size(), l.FileSize)), true
		}
	}
	return start, end
}

// ReadAt returns up to limit bytes from an offset, all from one file.
func (l Log) ReadAt(offset, limit int64) ([]byte, error) {
	file, err := os.Open(l.file(offset / l.FileSize))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, offset%l.FileSize, limit))
}

// keep appends all of r to the log. What cannot be written is dropped, since a
// full disk must not block the task, and the first such error is returned.
func (l Log) keep(r io.Reader) (first error) {
	w := logWriter{Log: l}
	_, w.offset = l.Span()
	defer func() { w.file.Close() }()
	for buffer := make([]byte, 64<<10); ; {
		n, err := r.Read(buffer)
		if writeErr := w.write(buffer[:n]); writeErr != nil && first == nil {
			first = fmt.Errorf("output was lost: %w", writeErr)
		}
		if err != nil {
			return first
		}
	}
}

type logWriter struct {
	Log

	file   *os.File
	offset int64
}

func (w *logWriter) write(data []byte) error {
	for len(data) > 0 {
		if w.file == nil || w.offset%w.FileSize == 0 {
			if err := w.rotate(); err != nil {
				return err
			}
		}
		n, err := w.file.Write(data[:min(int64(len(data)), w.FileSize-w.offset%w.FileSize)])
		w.offset, data = w.offset+int64(n), data[n:]
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *logWriter) rotate() (err error) {
	w.file.Close()
	n := w.offset / w.FileSize
	// Windows cannot remove a file that is being read: the next turn gets it.
	for old := n - int64(w.Files); old >= 0; old-- {
		if errors.Is(os.Remove(w.Log.file(old)), fs.ErrNotExist) {
			break
		}
	}
	w.file, err = os.OpenFile(w.Log.file(n), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return err
}

// drainTimeout bounds the wait for a process that escaped with a pipe's end.
const drainTimeout = 10 * time.Second

// capture copies a task's output to its logs.
type capture []chan error

// add returns a file whose bytes go to the log.
func (c *capture) add(l Log) (*os.File, error) {
	if l.Path == "" {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	*c = append(*c, done)
	go func() { done <- l.keep(r) }()
	return w, nil
}

// finish waits until all output is written.
func (c *capture) finish() (err error) {
	for _, done := range *c {
		select {
		case failure := <-done:
			err = errors.Join(err, failure)
		case <-time.After(drainTimeout):
			return errors.New("a process that left the task still holds its output")
		}
	}
	return err
}
