code "embedded-ignores" {
  means   = "The embedded server stores this setting and reads it back, but does not act on it. It has no schedules, dispatch, deployments, regions or autoscaler."
  example = <<-EOT
    periodic {
      crons = ["@daily"]
    }
  EOT
  given   = "the embedded server, or -target embedded"
  remedy  = "Remove the setting, or run Tacit as a gateway to Nomad: tacit server -nomad ADDR."
}

code "job-id-unstorable" {
  means   = "The job's id is longer than 4,096 bytes or has a null character, so the embedded server cannot store it."
  example = <<-EOT
    id = "web\u0000"
  EOT
  given   = "the embedded server, or -target embedded"
  remedy  = "Give the job a shorter id, without null characters."
}

code "job-id-like-route" {
  means   = "The job's id ends like a route of the API, such as /plan. A request to read or stop it would reach another job."
  example = <<-EOT
    id = "deploy/plan"
  EOT
  given   = "the embedded server, or -target embedded"
  remedy  = "Give the id another ending."
}

code "namespace-unstorable" {
  means   = "The namespace has a *, a / or a comma. The embedded server reserves those for lists and patterns."
  example = <<-EOT
    namespace = "web,api"
  EOT
  given   = "the embedded server, or -target embedded"
  remedy  = "Name one namespace, without those characters."
}

code "nothing-to-run" {
  means  = "The batch job has finished, and no node could take it as it is now written. Nothing waits, because the embedded server runs finished work again only when its tasks change."
  remedy = "To run the job again, stop it and then submit it. Check its targets first: tacit job plan says why no node fits."
}
