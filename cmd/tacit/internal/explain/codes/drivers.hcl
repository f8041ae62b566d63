# What a driver refuses in a task's config, after placement.

code "unknown-option" {
  means   = "The task's config has an option that its driver does not know. Nomad would place the task, and the task would die."
  example = <<-EOT
    driver = "raw_exec"
    config {
      command = "/bin/echo"
      argz    = ["hello"]
    }
  EOT
  remedy  = "Correct the name, or remove the option. If your driver is newer than the releases that Tacit knows, add the option in a driver block of Tacit's configuration."
}

code "unknown-driver" {
  means   = "The task names a driver that Tacit does not know, and the name is very close to a known one. If it is a slip, no node will take the task."
  example = <<-EOT
    driver = "raw_exce"
  EOT
  remedy  = "Correct the name. If you do have such a plugin, add a driver block for it to Tacit's configuration."
}

code "missing-option" {
  means   = "The task's config lacks an option that its driver requires, or leaves it empty."
  example = <<-EOT
    driver = "docker"
    config {
      command = "redis-server"
    }
  EOT
  remedy  = "Set the option that the finding names."
}

code "option-type" {
  means   = "An option has a value that its driver cannot convert, such as a string where a list belongs."
  example = <<-EOT
    driver = "raw_exec"
    config {
      command = "/bin/echo"
      args    = "hello"
    }
  EOT
  remedy  = "Give it the type that the finding names."
}

code "option-form" {
  means   = "An option has the right type, but a value that its driver refuses when the task starts."
  example = <<-EOT
    driver = "docker"
    config {
      image   = "redis:7"
      volumes = ["local/data"]
    }
  EOT
  remedy  = "Write the value in the form that the finding describes."
}

code "deprecated-option" {
  means   = "The option still works, but another has replaced it."
  example = <<-EOT
    driver = "docker"
    config {
      image  = "redis:7"
      mounts = [{ type = "tmpfs", target = "/tmp" }]
    }
  EOT
  remedy  = "Rename it. tacit job validate -fix does that."
}

code "too-many-config-faults" {
  means  = "Tacit stopped checking, after 100 faults in one config or 2,000 in the job."
  remedy = "Check that each config is meant for its task's driver."
}

code "opt-out" {
  means   = "The meta key tacit_skip switches off one of Tacit's checks. That is a warning. It is an error if the name is unknown, or is one of the operator's own rules."
  example = <<-EOT
    meta {
      tacit_skip = "raw-exec-work-dir"
    }
  EOT
  remedy  = "Remove the name from tacit_skip once the job does not need it. \"tacit capability list\" shows the built-in rules, and a check of preflight goes by its code."
}
