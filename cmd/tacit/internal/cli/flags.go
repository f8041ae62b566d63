package cli

import (
	"os"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/api/client"
)

const connectionFlags = "Connection"

// clientFlags returns a command's own flags, followed by those that say which
// server to call and how.
func clientFlags(own ...cli.Flag) []cli.Flag {
	return append(append(own,
		addressFlag(),
		connectionFlag("namespace", "NAMESPACE", "the `NAME` of the namespace, or * for all"),
	), credentialFlags()...)
}

func addressFlag() cli.Flag {
	return connectionFlag("address", "ADDR", "the server's `URL` (default: "+client.DefaultAddress+")")
}

// credentialFlags are the flags of a command that gets an address elsewhere.
func credentialFlags() []cli.Flag {
	return []cli.Flag{
		connectionFlag("token", "TOKEN", "the `SECRET` of an access token"),
		connectionFlag("region", "REGION", "the `NAME` of a Nomad region"),
		connectionFlag("ca-cert", "CACERT", "a PEM `FILE` of authorities that vouch for the server"),
		connectionFlag("ca-path", "CAPATH", "a `FOLDER` of such files"),
		connectionFlag("client-cert", "CLIENT_CERT", "a PEM `FILE` with the certificate for mutual TLS"),
		connectionFlag("client-key", "CLIENT_KEY", "a PEM `FILE` with that certificate's key"),
		connectionFlag("tls-server-name", "TLS_SERVER_NAME", "the `NAME` to expect in the server's certificate"),
		&cli.BoolFlag{
			Name: "tls-skip-verify", Category: connectionFlags, Sources: environment("SKIP_VERIFY"),
			Usage: "trust any certificate",
		},
	}
}

func connectionFlag(name, variable, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Category: connectionFlags, Sources: environment(variable), Usage: usage}
}

// environment reads TACIT_<name>, else NOMAD_<name>. An empty variable counts
// as unset.
func environment(name string) cli.ValueSourceChain {
	if value, set := os.LookupEnv("TACIT_" + name); set && value == "" {
		return cli.EnvVars("NOMAD_" + name)
	}
	return cli.EnvVars("TACIT_"+name, "NOMAD_"+name)
}

// clientConfig reads the flags of clientFlags.
func clientConfig(cmd *cli.Command) client.Config {
	return client.Config{
		Address:   cmd.String("address"),
		Namespace: cmd.String("namespace"),
		Token:     cmd.String("token"),
		Region:    cmd.String("region"),
		TLS: nomad.TLSConfig{
			CACert:        cmd.String("ca-cert"),
			CAPath:        cmd.String("ca-path"),
			ClientCert:    cmd.String("client-cert"),
			ClientKey:     cmd.String("client-key"),
			TLSServerName: cmd.String("tls-server-name"),
			Insecure:      cmd.Bool("tls-skip-verify"),
		},
	}
}

// newClient returns a client for the server that the flags name.
func newClient(cmd *cli.Command) (*client.Client, error) { return client.New(clientConfig(cmd)) }

func defaultNamespaceFlag() cli.Flag {
	return connectionFlag("namespace", "NAMESPACE", "the `NAME` of the namespace of a job that names none")
}

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

func templateFlag() cli.Flag {
	return &cli.StringFlag{Name: "t", Usage: "print what -json would through a Go `TEMPLATE`"}
}

// alwaysJSONFlag lets scripts pass -json to a command that prints nothing else.
func alwaysJSONFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Hidden: true} }

// decimal keeps a number with a leading zero from being read as octal.
var decimal = cli.IntegerConfig{Base: 10}

func verboseFlag(usage string) cli.Flag { return &cli.BoolFlag{Name: "verbose", Usage: usage} }

func configFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "config", TakesFile: true, Usage: "read the configuration from `PATH`, a file or a folder; may be repeated"}
}

func nodesFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "nodes", TakesFile: true,
		Usage: "read nodes from `SRC`: a JSON file, a folder of them, or a Nomad or Tacit URL",
	}
}

// clientAndID returns a client, and the id or prefix that is the command's one
// argument.
func clientAndID(cmd *cli.Command) (*client.Client, string, error) {
	c, err := clientWithArgs(cmd, 1, 1)
	return c, cmd.Args().First(), err
}

// clientWithArgs returns a client, if the command has from least to most arguments.
func clientWithArgs(cmd *cli.Command, least, most int) (*client.Client, error) {
	if err := wantArgs(cmd, least, most); err != nil {
		return nil, err
	}
	return newClient(cmd)
}
