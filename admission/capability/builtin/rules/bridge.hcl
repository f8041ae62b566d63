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
