# Pools of runners.

code "unavailable-pool" {
  means   = "A runner block names a pool that the server does not have, or keeps for other namespaces."
  given   = "a server without that pool"
  example = <<-EOT
    runner {
      pool = "gpu"
    }
  EOT
  remedy  = "Use one of the pools that the finding lists, or ask the operator for a pool block."
}

code "runner-coming" {
  means   = "No node can take the group yet, but it matches a pool, which will start a runner for it. A pool is a set of runners that Tacit starts on demand."
  given   = "a server with that pool, and no runner of it up"
  example = <<-EOT
    runner {
      pool = "batch"
    }
  EOT
  remedy  = "Wait. If the runner does not come, \"tacit job status\" and \"tacit pool status\" give the provider's error."
}

code "cannot-bind" {
  means   = "The job or the request uses something that Tacit's controller cannot place. An example is a parallel block in a periodic job. The controller places work by registering the job again, tied to the nodes that it chose."
  given   = "a gateway with -controller"
  example = <<-EOT
    periodic {
      crons = ["@daily"]
    }
    parallel {}
  EOT
  remedy  = "Follow the finding. If it names two things, remove one of them. A periodic or parameterized job may still name a pool."
}
