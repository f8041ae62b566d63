driver "java" {
  fingerprint = "attr.nomad.version"
  latest      = "2.0.5"

  options = {
    args        = list(string)
    cap_add     = { type = list(string), versions = ">= 1.1.0" }
    cap_drop    = { type = list(string), versions = ">= 1.1.0" }
    class       = string
    class_path  = string
    ipc_mode    = { type = string, versions = ">= 1.0.4" }
    jar_path    = string
    jvm_options = list(string)
    pid_mode    = { type = string, versions = ">= 1.0.4" }
    work_dir    = { type = string, versions = ">= 1.9.2" }
  }

  rule "volume-mounts" {
    when = volume_mount != null
    require {
      attribute = "attr.kernel.name"
      value     = "linux"
    }
  }

  rule "allow-caps" {
    when = task.config.cap_add != null && !alltrue([for cap in task.config.cap_add :
      matches(cap, "(?i)^(cap_)?(audit_write|chown|dac_override|fowner|fsetid|kill|mknod|net_bind_service|setfcap|setgid|setpcap|setuid|sys_chroot)$")
    ])
    unproven = "The task fails where the plugin's allow_caps, which nodes do not report, is left at its default."
    require {
      attribute = "meta.taskdriver.java.allow_caps"
      operator  = "set_contains"
      value     = join(",", [for cap in task.config.cap_add : trimprefix(lower(cap), "cap_")])
    }
  }

  rule "network-hostname" {
    when   = group.network[0].hostname != ""
    reason = "is in a group that sets network.hostname"
    warn   = "Only docker can set a network's hostname, so no stock node can start the task. Remove the hostname."
    require {
      attribute = "meta.taskdriver.java.network_hostname"
      value     = "true"
    }
  }
}
