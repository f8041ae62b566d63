# The constraints that a Nomad server adds by itself, in the order that it does.
# Their text and scope are exactly a server's, so that the gateway can tell them
# from the user's. "native" says when a server leaves one out.

# A Connect sidecar or gateway is a task that the server generates.
rule "connect" {
  when   = proxied != null
  reason = "is the Connect proxy of service \"${proxied.name}\""
  native = "always"
  require {
    attribute = "attr.consul.${proxied.cluster == "default" ? "" : "${proxied.cluster}."}version"
    version   = ">= 1.8.0"
  }
}

rule "connect-grpc" {
  when   = proxied != null
  reason = "is the Connect proxy of service \"${proxied.name}\""
  native = "always"
  require {
    attribute = "attr.consul.${proxied.cluster == "default" ? "" : "${proxied.cluster}."}grpc"
    operator  = ">"
    value     = "0"
  }
}

rule "gateway-tls" {
  when   = proxied.connect.gateway.ingress.tls.tls_min_version != "" || proxied.connect.gateway.ingress.tls.tls_max_version != "" || proxied.connect.gateway.ingress.tls.cipher_suites != null
  reason = "is an ingress gateway with TLS versions or ciphers"
  native = "always"
  require {
    attribute = "attr.consul.${proxied.cluster == "default" ? "" : "${proxied.cluster}."}version"
    version   = ">= 1.11.2"
  }
}

rule "vault" {
  when   = task.vault != null && (task.vault.cluster == "" || task.vault.cluster == "default")
  reason = "has a vault block"
  native = "unless-same-target"
  scope  = "group"
  require {
    attribute = "attr.vault.version"
    version   = ">= 0.6.1"
  }
}

rule "vault-cluster" {
  when   = task.vault.cluster != "" && task.vault.cluster != "default"
  reason = "uses Vault cluster \"${task.vault.cluster}\""
  native = "unless-same-target"
  scope  = "group"
  require {
    attribute = "attr.vault.${task.vault.cluster}.version"
    version   = ">= 1.11.0"
  }
}

# The sets that one rule requires of one group are merged.
rule "os-signals" {
  when   = task.kill_signal != ""
  reason = "is stopped with ${task.kill_signal}"
  native = "unless-identical"
  scope  = "group"
  require {
    attribute = "attr.os.signals"
    operator  = "set_contains"
    value     = task.kill_signal
  }
  also {
    when   = template.change_mode == "signal" && template.change_signal != ""
    reason = "gets ${upper(template.change_signal)} when a template changes"
    require {
      attribute = "attr.os.signals"
      operator  = "set_contains"
      value     = upper(template.change_signal)
    }
  }
  also {
    when   = task.vault.change_mode == "signal" && task.vault.change_signal != ""
    reason = "gets ${upper(task.vault.change_signal)} when its Vault token changes"
    require {
      attribute = "attr.os.signals"
      operator  = "set_contains"
      value     = upper(task.vault.change_signal)
    }
  }
}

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

rule "service-checks" {
  when   = service.provider == "nomad" && service.check != null
  reason = "has Nomad check service \"${service.name}\""
  native = "unless-identical"
  scope  = "group"
  client = ">= 1.4.0"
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

rule "cni-bridge" {
  when   = network.mode == "bridge"
  reason = "has a bridge network"
  native = "unless-same-target"
  require {
    attribute = "attr.plugins.cni.version.bridge"
    version   = ">= 0.4.0"
  }
}

rule "cni-firewall" {
  when   = network.mode == "bridge"
  reason = "has a bridge network"
  native = "unless-same-target"
  require {
    attribute = "attr.plugins.cni.version.firewall"
    version   = ">= 0.4.0"
  }
}

rule "cni-host-local" {
  when   = network.mode == "bridge"
  reason = "has a bridge network"
  native = "unless-same-target"
  require {
    attribute = "attr.plugins.cni.version.host-local"
    version   = ">= 0.4.0"
  }
}

rule "cni-loopback" {
  when   = network.mode == "bridge"
  reason = "has a bridge network"
  native = "unless-same-target"
  require {
    attribute = "attr.plugins.cni.version.loopback"
    version   = ">= 0.4.0"
  }
}

rule "cni-portmap" {
  when   = network.mode == "bridge"
  reason = "has a bridge network"
  native = "unless-same-target"
  require {
    attribute = "attr.plugins.cni.version.portmap"
    version   = ">= 0.4.0"
  }
}

rule "cni-consul" {
  when   = service.connect.sidecar_service.proxy.transparent_proxy != null
  reason = "has a transparent proxy"
  native = "unless-same-target"
  scope  = "group"
  require {
    attribute = "attr.plugins.cni.version.consul-cni"
    version   = ">= 1.4.2"
  }
}

rule "transparent-proxy-version" {
  when   = service.connect.sidecar_service.proxy.transparent_proxy != null
  reason = "has a transparent proxy"
  native = "unless-same-target"
  scope  = "group"
  client = ">= 1.8.0-dev"
}

rule "schedule-version" {
  when   = task.schedule != null
  native = "unless-same-target"
  scope  = "group"
  client = ">= 1.8.0-dev"
}

rule "secret-provider" {
  when   = secret != null
  reason = "reads a secret from provider \"${secret.provider}\""
  native = "unless-same-target"
  scope  = "every-group"
  require {
    attribute = "attr.plugins.secrets.${secret.provider}.version"
    operator  = "is_set"
  }
}

rule "identity" {
  when   = identity.name != "" && identity.name != "default"
  reason = "has identity \"${identity.name}\""
  native = "always"
  scope  = "group"
  client = ">= 1.7.0-a"
  also {
    when   = service.identity != null
    reason = "gives service \"${service.name}\" an identity"
  }
}
