rule "numa" {
  when   = task.resources.numa.affinity != "" && task.resources.numa.affinity != "none"
  native = "unless-identical"
  scope  = "group"
  client = ">= 1.6.3-dev"
  require {
    attribute = "attr.kernel.name"
    value     = "linux"
  }
}

rule "schedule-version" {
  when   = task.schedule != null
  native = "unless-same-target"
  scope  = "group"
  client = ">= 1.8.0-dev"
}

# Any group constraint on nomad.version makes a server leave out its own for this.
rule "task-schedule" {
  when   = task.schedule != null
  client = ">= 1.8.0"
}

# A server's own bound is below the first release that has the field.
rule "resources-numa" {
  when   = task.resources.numa.affinity != "" && task.resources.numa.affinity != "none"
  client = ">= 1.7.0"
}
