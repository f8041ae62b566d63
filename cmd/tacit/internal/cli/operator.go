package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

const snapshotPath = "/v1/tacit/snapshot"

func operatorCommand() *cli.Command {
	return &cli.Command{
		Name:  "operator",
		Usage: "Look after the embedded server",
		Commands: []*cli.Command{{
			Name:  "snapshot",
			Usage: "Save and restore all that a running server has stored",
			Commands: []*cli.Command{{
				Name:      "save",
				Usage:     "Write the server's jobs, nodes, evaluations and allocations to a file",
				ArgsUsage: "FILE",
				Description: "The snapshot is of one instant, and the server goes on working meanwhile. It holds\n" +
					"every job's source, so only its owner may read the file.\n\n" + examples("tacit operator snapshot save backup.snap"),
				Flags:  clientFlags(jsonFlag()),
				Action: saveSnapshot,
			}, {
				Name:      "restore",
				Usage:     "Replace all that the server has stored with a snapshot",
				ArgsUsage: "FILE",
				Description: "The server checks the whole file first, and changes nothing if it is damaged.\n\n" +
					examples("tacit operator snapshot restore backup.snap"),
				Flags:  clientFlags(jsonFlag()),
				Action: restoreSnapshot,
			}},
		}},
	}
}

func saveSnapshot(ctx context.Context, cmd *cli.Command) error {
	c, path, err := clientAndID(cmd)
	if err != nil {
		return err
	}
	resp, err := c.Do(ctx, http.MethodGet, snapshotPath, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := writeWhole(path, resp.Body); err != nil {
		return fmt.Errorf("no snapshot was saved to %s: %w", path, err)
	}
	return reportSnapshot(cmd, "Saved the snapshot", path)
}

// writeWhole replaces a file only once all of its content is on the disk.
func writeWhole(path string, content io.Reader) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = io.Copy(temp, content)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func restoreSnapshot(ctx context.Context, cmd *cli.Command) error {
	c, path, err := clientAndID(cmd)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return exit(exitUsage, err)
	}
	defer file.Close()
	resp, err := c.Do(ctx, http.MethodPut, snapshotPath, file)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return reportSnapshot(cmd, "Restored the snapshot", path)
}

func reportSnapshot(cmd *cli.Command, what, path string) error {
	return present(cmd, struct{ File string }{path}, func(v view.View) { v.Linef("%s %s", what, path) })
}
