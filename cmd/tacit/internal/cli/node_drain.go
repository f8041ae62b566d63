package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/urfave/cli/v3"

	"github.com/tacit/tacit/admission/spec"
)

func nodeDrainCommand() *cli.Command {
	return &cli.Command{
		Name:      "drain",
		Usage:     "Move a node's work elsewhere, and wait until it is empty",
		ArgsUsage: "NODE",
		Description: "NODE is a name, an id or the start of an id; for the start of one, it asks first.\n" +
			"The node takes no new work until -disable. Interrupting leaves the drain going.\n\n" +
			examples("tacit node drain -deadline 10m runner-1", "tacit node drain -disable runner-1"),
		Flags: clientFlags(
			&cli.BoolFlag{Name: "enable", Usage: "start the drain, which is the default"},
			&cli.BoolFlag{Name: "disable", Usage: "end any drain, and let the node take work again"},
			&cli.BoolFlag{Name: "keep-ineligible", Usage: "with -disable, keep new work off the node"},
			&cli.DurationFlag{Name: "deadline", Value: time.Hour, Usage: "stop what still runs after `DURATION`"},
			&cli.BoolFlag{Name: "no-deadline", Usage: "let batch work take as long as it needs"},
			&cli.BoolFlag{Name: "force", Usage: "stop all work at once"},
			&cli.BoolFlag{Name: "ignore-system", Usage: "leave system jobs running (on Nomad only)"},
			&cli.BoolFlag{Name: "detach", Usage: "do not wait for the drain to end"},
			&cli.BoolFlag{Name: "yes", Usage: "do not ask"},
			jsonFlag(),
			verboseFlag("print whole ids"),
		),
		Action: drainNode,
	}
}

func drainNode(ctx context.Context, cmd *cli.Command) error {
	drain, err := drainSpec(cmd)
	if err != nil {
		return err
	}
	c, prefix, err := clientAndID(cmd)
	if err != nil {
		return err
	}
	node, err := c.FindNode(ctx, prefix)
	if err != nil {
		return err
	}
	named := prefix == node.ID || prefix == node.Name
	if !named && !cmd.Bool("yes") && !confirm(cmd, bufio.NewReader(os.Stdin), fmt.Sprintf("Change the drain of node %q?", node.Name)) {
		return fmt.Errorf("node %q was left as it is; give its name, its whole id or -yes", node.Name)
	}
	if err := c.Drain(ctx, node.ID, drain, drain == nil && !cmd.Bool("keep-ineligible")); err != nil {
		return err
	}
	m := newMonitor(cmd, c)
	if drain != nil {
		m.out.Linef("==> Node %q is draining", node.Name)
	}
	if drain != nil && !cmd.Bool("detach") {
		if err := m.drain(ctx, node, drain); err != nil {
			return err
		}
	}
	if node, err = c.Node(ctx, node.ID); err != nil {
		return err
	}
	if drain == nil {
		m.out.Linef("Node %q is not draining, and is %s", node.Name, node.SchedulingEligibility)
	}
	return m.finish(node, nil)
}

// drainSpec returns the drain that the flags ask for, or nil to end one.
func drainSpec(cmd *cli.Command) (*nomad.DrainSpec, error) {
	if err := notBoth(cmd, [][2]string{
		{"deadline", "no-deadline"}, {"deadline", "force"}, {"no-deadline", "force"},
		{"disable", "enable"}, {"disable", "deadline"}, {"disable", "no-deadline"}, {"disable", "force"}, {"disable", "ignore-system"},
	}); err != nil {
		return nil, err
	}
	drain := &nomad.DrainSpec{Deadline: cmd.Duration("deadline"), IgnoreSystemJobs: cmd.Bool("ignore-system")}
	switch {
	case cmd.Bool("disable"):
		return nil, nil
	case cmd.Bool("keep-ineligible"):
		return nil, usageErrorf(cmd, "-keep-ineligible goes with -disable")
	case drain.Deadline <= 0:
		return nil, usageErrorf(cmd, "-deadline must be above 0; -force and -no-deadline are for the extremes")
	case cmd.Bool("force"):
		drain.Deadline = -1
	case cmd.Bool("no-deadline"):
		drain.Deadline = 0
	}
	return drain, nil
}

// drain prints each allocation that leaves a node, until none is left. Nomad ends
// a drain when it has told all work to stop, which may then still be running.
func (m *monitor) drain(ctx context.Context, node *spec.Node, drain *nomad.DrainSpec) error {
	running := map[string]bool{}
	err := poll(ctx, func() (done bool, err error) {
		now, err := m.client.Node(ctx, node.ID)
		if err != nil {
			return false, err
		}
		allocs, err := m.client.NodeAllocationsWithoutJobs(ctx, node.ID)
		if err != nil {
			return false, err
		}
		done = now.DrainStrategy == nil
		if done && spec.Value(now.LastDrain).Status == nomad.DrainStatusCanceled {
			return false, errors.New("it was cancelled")
		}
		for _, a := range allocs {
			live := !a.ClientTerminalStatus()
			if running[a.ID] && !live {
				m.step("Allocation %q (%s) has ended", m.out.ID(a.ID), a.Name)
			}
			spared := drain.IgnoreSystemJobs && !a.ServerTerminalStatus() && !a.DesiredTransition.ShouldMigrate()
			running[a.ID], done = live, done && (!live || spared)
		}
		return done, nil
	})
	if err != nil {
		return fmt.Errorf("the drain of node %q began, but %w", node.Name, err)
	}
	m.out.Linef("==> Node %q is drained, and takes no work until \"tacit node drain -disable\"", node.Name)
	return nil
}
