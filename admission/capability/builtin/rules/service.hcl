rule "service-discovery" {
  when   = service.provider == "nomad"
  reason = "registers service \"${service.name}\" in Nomad"
  native = "unless-identical"
  scope  = "group"
  require {
    attribute = "attr.nomad.service_discovery"
    value     = "true"
  }
}

rule "consul-service" {
  when   = service.provider == "consul" && (service.cluster == "" || service.cluster == "default")
  reason = "registers service \"${service.name}\" in Consul"
  native = "unless-same-target"
  require {
    attribute = "attr.consul.version"
    version   = ">= 1.8.0"
  }
}

rule "consul-cluster-service" {
  when   = service.provider == "consul" && service.cluster != "" && service.cluster != "default"
  reason = "registers service \"${service.name}\" in Consul cluster \"${service.cluster}\""
  native = "unless-same-target"
  require {
    attribute = "attr.consul.${service.cluster}.version"
    version   = ">= 1.8.0"
  }
}

rule "service-address" {
  when   = service.address != ""
  client = ">= 1.3.0"
}

rule "service-alloc-ipv6" {
  when   = service.address_mode == "alloc_ipv6"
  reason = "sets address_mode to alloc_ipv6"
  client = ">= 1.10.4"
  also { when = check.address_mode == "alloc_ipv6" }
}

rule "service-tagged-addresses" {
  when   = service.tagged_addresses != null
  client = ">= 1.4.0"
}

rule "service-weights" {
  when   = service.weights != null
  client = ">= 1.9.2"
}

rule "service-kind" {
  when   = service.kind != ""
  client = ">= 1.10.3"
}

rule "service-on-update" {
  when   = service.on_update != "" && service.on_update != "require_healthy"
  client = ">= 1.1.0"
}
