# What the gateway finds, between a job and a real Nomad cluster.

code "reserved-marker" {
  means   = "A constraint looks like one of the gateway's markers, but does not match the constraint after it. The gateway stores a marker before each constraint that it adds, to give that constraint a name."
  given   = "the gateway"
  example = <<-EOT
    constraint {
      attribute = "nomad-raw-exec-work-dir"
      operator  = "!="
      value     = "v1:0000000000000000"
    }
  EOT
  remedy  = "Remove it. The gateway writes its own markers."
}

code "not-through-gateway" {
  means   = "The job uses a placement feature that needs Tacit's controller, and this gateway runs without one."
  given   = "the gateway"
  example = <<-EOT
    runner {
      strategy = ["fewest-build-containers"]
    }
  EOT
  remedy  = "Start the gateway with -controller. Or remove the setting, and use what the finding suggests in its place."
}

code "lacks-constraints" {
  means   = "A stored job lacks implicit constraints that it needs. A scale or a dispatch cannot add them, and neither can a revert by a token without submit-job. This is an error for such a revert, and if the request's own values need the constraints. Otherwise it is a warning."
  given   = "the gateway, and a job that was registered directly with Nomad and is now scaled up"
  example = <<-EOT
    config {
      command  = "/bin/date"
      work_dir = "/tmp"
    }
  EOT
  remedy  = "Register the job through the gateway, with the values that it is to run with."
}

code "count-not-preserved" {
  means   = "The job was sent with -preserve-counts, but the operator's policy changes one of its counts."
  given   = "the gateway, -preserve-counts, and a change block that sets group.count"
  example = <<-EOT
    count = 3
  EOT
  remedy  = "Register the job without -preserve-counts."
}

code "system-would-stop" {
  means   = "A new version of a system job excludes nodes on which it runs now. Nomad stops those allocations, and nothing takes their place."
  given   = "the gateway, and a system job that runs on clients older than 1.9.2"
  example = <<-EOT
    config {
      command  = "/bin/date"
      work_dir = "/tmp"
    }
  EOT
  remedy  = "Upgrade the nodes first, or leave out the setting that they lack."
}

code "system-not-checked" {
  means   = "The gateway could not read a system job's allocations, so it cannot say whether the new version stops any."
  given   = "the gateway, and a token without read-job"
  example = <<-EOT
    type = "system"
  EOT
  remedy  = "Plan the job with a token that has read-job."
}

code "only-implicit-change" {
  means   = "You changed nothing, but registering the job makes a new version. What Tacit adds to the job, such as its implicit constraints, has changed."
  given   = "the gateway, and a plan of a job that was registered directly with Nomad"
  example = <<-EOT
    config {
      command  = "/bin/date"
      work_dir = "/tmp"
    }
  EOT
  remedy  = "Register it. New constraints alone are an in-place update."
}

code "nodes-not-consulted" {
  means   = "The job is for a region whose nodes this gateway does not know. The verdict and the constraints are complete, but Tacit cannot say whether any node fits."
  given   = "a gateway in another region"
  example = <<-EOT
    region = "eu"
  EOT
  remedy  = "Send the job to a gateway in its own region."
}

code "stale-nodes" {
  means  = "The gateway's copy of the nodes is out of date, because it cannot read them from Nomad. What it says about nodes may be wrong, so it refuses no job for fitting no node."
  remedy = "Ask the operator to look at /v1/tacit/gateway, which gives the cause."
}

code "warn-only" {
  means   = "The gateway runs with -warn-only, so it does not add the implicit constraints that the job needs."
  given   = "a gateway with -warn-only"
  example = <<-EOT
    config {
      command  = "/bin/date"
      work_dir = "/tmp"
    }
  EOT
  remedy  = "Until the operator drops the flag, write a constraint of your own to keep the job off the nodes that cannot run it."
}

code "nomad-refuses" {
  means   = "Tacit passes the job, but the Nomad server behind the gateway does not, because of its version or its own settings."
  given   = "the gateway, and a server whose job_max_priority is 100"
  example = <<-EOT
    priority = 150
  EOT
  remedy  = "The finding has Nomad's words. Change the job, or the server's setting."
}

code "nomad-warns" {
  means   = "The Nomad server behind the gateway has warnings of its own about the job."
  given   = "the gateway"
  example = <<-EOT
    network {
      mbits = 10
    }
  EOT
  remedy  = "The finding has Nomad's words. The job is accepted all the same."
}
