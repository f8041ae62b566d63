// Command tacit validates Nomad jobs, serves their admission, and inspects
// what was placed. Run "tacit -help" for its commands.
package main

import (
	"os"

	"github.com/tacit/tacit/cmd/tacit/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
