job "system" {
  type = "system"
  update {
    max_parallel = 2
    stagger      = "1m"
  }
  group "g" {
    volume "plugins" {
      type            = "host"
      source          = "plugins"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    task "plugin" {
      driver = "docker"
      config { image = "csi:1" }
      csi_plugin {
        id   = "disks"
        type = "node"
      }
    }
  }
}
