rule "consul-partition" {
  when   = group.consul.partition != ""
  native = "always"
  require {
    attribute = "attr.consul.${group.consul.cluster == "default" ? "" : "${group.consul.cluster}."}partition"
    value     = group.consul.partition
  }
  also {
    when = task.consul.partition != ""
    require {
      attribute = "attr.consul.${task.consul.cluster == "default" ? "" : "${task.consul.cluster}."}partition"
      value     = task.consul.partition
    }
  }
}

rule "task-consul" {
  when   = task.consul != null
  client = ">= 1.7.0"
}

rule "consul-namespace" {
  when   = group.consul.namespace != ""
  client = ">= 1.1.0"
}

rule "consul-cluster" {
  when   = group.consul.cluster != "" && group.consul.cluster != "default"
  client = ">= 1.7.0"
}
