package view

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tacit/tacit/api/wire"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
)

// Pools prints providers and their pools.
func (v View) Pools(status *wire.Pools, withRunners bool) {
	if len(status.Providers) == 0 {
		v.Linef("No pools. They are provider and pool blocks in the server's configuration.")
		return
	}
	var providers, pools, runners []console.Row
	for _, p := range status.Providers {
		limit := "none"
		if p.Cap != nil {
			limit = strconv.Itoa(*p.Cap)
		}
		providers = append(providers, console.Row{p.Name, limit, p.Runners, console.Red(cmp.Or(p.Error, "-"))})
	}
	for _, p := range status.Pools {
		pools = append(pools, console.Row{
			p.Name, p.Provider, cmp.Or(p.Owner, "-"), p.Priority, p.Min, p.Max, p.Demand, p.Target,
			p.Running, p.Starting, p.Stopping, p.Borrowed, console.Yellow(cmp.Or(p.Reason, "-")),
		})
		for _, r := range p.Runners {
			runners = append(runners, console.Row{r.Name, r.ID, r.State, time.Since(r.Created).Round(time.Second)})
		}
	}
	v.Table([]string{"Provider", "Cap", "Runners", "Error"}, providers)
	v.Blank()
	v.Table([]string{
		"Pool", "Provider", "Owner", "Priority", "Min", "Max", "Demand", "Target", "Running", "Starting", "Stopping", "Borrowed", "Waiting",
	}, pools)
	if withRunners && len(runners) > 0 {
		v.Blank()
		v.Table([]string{"Runner", "Node ID", "State", "Age"}, runners)
	}
}
