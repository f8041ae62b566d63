package validate_test

import (
	"strings"
	"testing"
)

func TestJobRules(t *testing.T) {
	run(t, []row{
		{`ID=""`, "Missing job ID @ ID"},
		{`ID="a b"`, "Invalid job ID @ ID"},
		{`Name="Any words"`, ""},
		{`Name=""`, "Missing job name @ Name"},
		{`Name="a\u0000"`, "Invalid job name @ Name"},
		{`Region=""`, "Missing region @ Region"},
		{`Namespace="" & NodePool="anywhere" & Priority=0`, ""},
		{`Type=""`, "Missing job type @ Type"},
		{`Type="_core"`, "Unknown job type @ Type"},
		{`Priority=101`, "Priority out of range @ Priority"},
		{`Datacenters=["a",""]`, "Missing datacenter name @ Datacenters[1]"},
		{`Payload="eA=="`, "Payload in a submitted job @ Payload"},
		{`UI.Description="` + strings.Repeat("x", 1001) + `"`, "Description too long @ UI.Description"},
		{`TaskGroups=[]`, "Job has no groups @ TaskGroups"},
		{`TaskGroups[1]={"Name":"g"}`, "Duplicate group @ TaskGroups[1].Name; Group has no tasks @ TaskGroups[1]"},
		{`G.Name=""`, "Missing group name @ G.Name"},
		{`G.Name="\u0000"`, "Invalid group name @ G.Name"},
		{`G.Count=50000`, ""},
		{`G.Count=50001`, "Too many allocations @ G.Count"},
		{`G.Count=-1 & G.ShutdownDelay=-1`, "Value too low @ G.Count; Value too low @ G.ShutdownDelay"},
		{`G.Count=2 & Type="system"`, "Count in a system job @ G.Count"},
		{`G.EphemeralDisk.SizeMB=9`, "Value too low @ G.EphemeralDisk.SizeMB; Logs outgrow the disk @ T.LogConfig"},
		{`ParameterizedJob={}`, "Wrong job type for parameterized @ ParameterizedJob"},
		{`Type="batch" & ParameterizedJob.Payload="maybe"`, "Unknown payload requirement @ ParameterizedJob.Payload"},
		{`Type="batch" & ParameterizedJob={"MetaRequired":["a"],"MetaOptional":["b","a"]}`, "Meta key both required and optional @ ParameterizedJob.MetaOptional[1]"},
	})
}

func TestPeriodicRules(t *testing.T) {
	run(t, []row{
		{`Periodic.Specs=["@daily"]`, "Wrong job type for periodic @ Periodic"},
		{`Periodic.Enabled=false`, ""},
		{`Type="batch" & Periodic={}`, "Missing schedule @ Periodic"},
		{`Type="batch" & Periodic.Spec="* *"`, "~Deprecated cron @ Periodic.Spec; Invalid cron expression @ Periodic.Spec"},
		{`Type="batch" & Periodic={"Spec":"@daily","Specs":["@daily"]}`, "~Deprecated cron @ Periodic.Spec; Both cron and crons @ Periodic.Spec"},
		{`Type="batch" & Periodic.Specs=["@daily","61 * * * *"]`, "Invalid cron expression @ Periodic.Specs[1]"},
		{`Type="batch" & Periodic={"Specs":["@daily"],"SpecType":"x","TimeZone":"Mars/Olympus"}`, "Unknown schedule type @ Periodic.SpecType; Unknown time zone @ Periodic.TimeZone"},
	})
}

func TestEnterpriseFeaturesAreCheckedAndWarnedOf(t *testing.T) {
	run(t, []row{
		{`Multiregion={"Strategy":{"OnFailure":"x"},"Regions":[{"Name":"a"},{"Name":"a"}]}`, "~Needs Nomad Enterprise @ Multiregion; Unknown failure strategy @ Multiregion.Strategy.OnFailure; Duplicate region @ Multiregion.Regions[1]"},
		{`T.Schedule.Cron={}`, "~Needs Nomad Enterprise @ T.Schedule; Missing schedule start @ T.Schedule.Cron.Start; Missing schedule end @ T.Schedule.Cron.End"},
		{`T.Resources.NUMA.Affinity="x"`, "Unknown NUMA affinity @ T.Resources.NUMA.Affinity; ~Needs Nomad Enterprise @ T.Resources.NUMA"},
		{`T.Resources={"Devices":[{"Name":"gpu"}],"NUMA":{"Devices":["gpu","fpga"]}}`, "Unknown device @ T.Resources.NUMA.Devices[1]"},
		{`T.Vault.Cluster="b" & S.Cluster="b"`, "~Needs Nomad Enterprise @ T.Vault.Cluster; ~Needs Nomad Enterprise @ S.Cluster"},
	})
}

func TestPlacementRules(t *testing.T) {
	run(t, []row{
		{`Constraints=[{"LTarget":"${meta.nobody_has_this}","Operand":"=","RTarget":"1"}]`, ""},
		{`Constraints=[{"LTarget":"${kernel.name}","Operand":"=","RTarget":"linux"}]`, "Invalid constraint @ Constraints[0]"},
		{`Constraints=[{"LTarget":"${node.name}","Operand":"is_set"}]`, "Invalid constraint @ Constraints[0]"},
		{`Constraints=[{"LTarget":"$attr.x","Operand":"is_set"}]`, "Invalid constraint @ Constraints[0].LTarget"},
		{`Constraints=[{"LTarget":"${attr.x}","Operand":"like","RTarget":"1"}]`, "Invalid constraint @ Constraints[0]"},
		{`Constraints=[{"LTarget":"${attr.x}","Operand":"semver","RTarget":"${attr.y}"}]`, "Invalid constraint @ Constraints[0]"},
		{`Constraints=[{"LTarget":"${attr.x}","Operand":"!=","RTarget":"${y}"}]`, "~Target that no node has @ Constraints[0]"},
		{`Constraints=[{"LTarget":"${device.model}","Operand":"is_set"}]`, "~Target that no node has @ Constraints[0]"},
		{`G.Constraints=[{"Name":"mine","Operand":"distinct_hosts"},{"Name":"nomad-mine","Operand":"distinct_hosts"}]`, "Reserved constraint name @ G.Constraints[1]"},
		{`T.Constraints=[{"Operand":"distinct_hosts"}]`, "Misplaced constraint @ T.Constraints[0]"},
		{`Affinities=[{"LTarget":"${x}","Operand":"=","RTarget":"1"}]`, "~Target that no node has @ Affinities[0]"},
		{`Affinities=[{"LTarget":"${attr.x}","Operand":"="}]`, "Invalid affinity @ Affinities[0]"},
		{`Affinities=[{"LTarget":"${attr.x}","Operand":"is_set","Weight":0}]`, "Invalid affinity @ Affinities[0].Operand; Weight out of range @ Affinities[0].Weight"},
		{`Type="system" & T.Affinities=[{}] & Spreads=[{}]`, "Spread in a system job @ Spreads[0]; Affinity in a system job @ T.Affinities[0]"},
		{`Spreads=[{"Weight":-1}]`, "Missing spread attribute @ Spreads[0].Attribute; Weight out of range @ Spreads[0].Weight"},
		{`Spreads=[{"Attribute":"x","SpreadTarget":[{"Percent":60},{"Percent":41}]}]`, "Duplicate spread target @ Spreads[0].SpreadTarget[1]; Spread exceeds 100 percent @ Spreads[0].SpreadTarget[1].Percent"},
	})
}

func TestUpdateAndScalingRules(t *testing.T) {
	run(t, []row{
		{`Type="batch" & G.Update={} & G.Migrate={}`, "Update in a batch job @ G.Update; Migrate outside a service job @ G.Migrate"},
		{`G.Update={"HealthCheck":"x","MaxParallel":-1,"Stagger":0}`, "Unknown health check @ G.Update.HealthCheck; Value too low @ G.Update.MaxParallel; Value too low @ G.Update.Stagger"},
		{`G.Update={"MinHealthyTime":-1,"ProgressDeadline":-1}`, "Value too low @ G.Update.MinHealthyTime; Value too low @ G.Update.ProgressDeadline"},
		{`G.Update.AutoPromote=true`, "Nothing to promote @ G.Update.AutoPromote"},
		{`G.Update.HealthyDeadline=10s`, "Healthy deadline too short @ G.Update"},
		{`G.Update.HealthyDeadline=600s`, "Progress deadline too short @ G.Update"},
		{`G.Update={"HealthyDeadline":600s,"ProgressDeadline":0}`, ""},
		{`G.Update.MaxParallel=3 & G.Count=2`, "~Update replaces everything at once @ G.Update.MaxParallel"},
		{`Update.Canary=1 & TaskGroups[1]={"Name":"h","Update":{"AutoPromote":true},"Tasks":[{"Name":"t","Driver":"exec"}]}`, "~Promotion will not be automatic @ Update"},
		{`G.Migrate={"HealthCheck":"manual","MinHealthyTime":-1}`, "Unknown health check @ G.Migrate.HealthCheck; Value too low @ G.Migrate.MinHealthyTime"},
		{`G.Migrate.HealthyDeadline=9s`, "Healthy deadline too short @ G.Migrate"},
		{`G.Scaling={"Type":"x","Min":-1} & G.Count=1`, "Unknown scaling type @ G.Scaling.Type; Value too low @ G.Scaling.Min; Missing scaling maximum @ G.Scaling.Max"},
		{`G.Scaling={"Min":3,"Max":2}`, "Scaling maximum below minimum @ G.Scaling.Max"},
		{`G.Scaling={"Min":1,"Max":2} & G.Count=3`, "Count outside the scaling range @ G.Count"},
	})
}

func TestRecoveryRules(t *testing.T) {
	run(t, []row{
		{`G.RestartPolicy.Mode="x"`, "Unknown restart mode @ G.RestartPolicy.Mode"},
		{`G.RestartPolicy={"Mode":"delay","Attempts":0,"Interval":4s}`, "Restart without attempts @ G.RestartPolicy.Attempts; Value too low @ G.RestartPolicy.Interval"},
		{`G.RestartPolicy.Interval=29s`, "Restart interval too short @ G.RestartPolicy"},
		{`Type="system" & G.ReschedulePolicy={}`, "Reschedule in a system job @ G.ReschedulePolicy"},
		{`G.ReschedulePolicy={"Unlimited":false,"Delay":1}`, ""},
		{`G.ReschedulePolicy.Attempts=1`, "Reschedule both limited and unlimited @ G.ReschedulePolicy.Attempts"},
		{`G.ReschedulePolicy={"DelayFunction":"x","MaxDelay":29s}`, "Unknown delay function @ G.ReschedulePolicy.DelayFunction; Value too low @ G.ReschedulePolicy.MaxDelay"},
		{`Type="batch" & Reschedule.Interval=14s`, "Value too low @ Reschedule.Interval"},
		{`Type="batch" & Reschedule={"Attempts":4,"Interval":20s}`, ""},
		{`Type="batch" & Reschedule={"Attempts":5,"Interval":20s}`, "Reschedule interval too short @ Reschedule"},
		{`Reschedule={"Unlimited":false,"Attempts":3,"Interval":120s}`, "Reschedule interval too short @ Reschedule"},
		{`Reschedule={"Unlimited":false,"Attempts":9,"MaxDelay":300s,"Interval":1740s}`, "Reschedule interval too short @ Reschedule"},
		{`Reschedule={"Unlimited":false,"Attempts":9,"MaxDelay":300s,"Interval":1741s}`, ""},
		{`Reschedule={"Unlimited":false,"DelayFunction":"fibonacci","Attempts":4,"Interval":89s}`, "Reschedule interval too short @ Reschedule"},
		{`Reschedule={"Unlimited":false,"DelayFunction":"fibonacci","Attempts":6,"MaxDelay":100s,"Interval":200s}`, ""},
		{`G.Disconnect={"LostAfter":-1,"StopOnClientAfter":-1,"Reconcile":"x"}`, "Value too low @ G.Disconnect.LostAfter; Value too low @ G.Disconnect.StopOnClientAfter; Unknown reconcile option @ G.Disconnect.Reconcile"},
		{`G.Disconnect={"LostAfter":1s,"StopOnClientAfter":1s}`, "Both lost_after and stop_on_client_after @ G.Disconnect.StopOnClientAfter"},
		{`G.Disconnect.StopOnClientAfter=1s & Type="system"`, "Wrong job type for stop_on_client_after @ G.Disconnect.StopOnClientAfter"},
	})
}
