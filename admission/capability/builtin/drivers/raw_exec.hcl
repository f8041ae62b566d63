driver "raw_exec" {
  fingerprint = "attr.nomad.version"
  latest      = "2.0.5"

  options = {
    args               = list(string)
    cgroup_v1_override = { type = list(map(string)), versions = ">= 1.8.0" }
    cgroup_v2_override = { type = string, versions = ">= 1.8.0" }
    command            = { type = string, required = true }
    denied_envvars     = { type = list(string), versions = ">= 1.10.0" }
    oom_score_adj      = { type = int, versions = ">= 1.8.1" }
    work_dir           = { type = string, versions = ">= 1.9.2" }
  }

  rule "unlimited-memory" {
    when = task.resources.memory_max < 0
    require {
      capability = "raw_exec.unlimited_memory"
      version    = ">= 1.7.3"
    }
  }

  rule "user" {
    when     = task.user != ""
    unproven = "The task fails where the plugin's denied_host_uids or denied_host_gids, which nodes do not report, cover that user."
    require {
      attribute = "meta.taskdriver.raw_exec.users"
      operator  = "set_contains"
      value     = task.user
    }
  }

  rule "volume-mounts" {
    when = volume_mount != null
    warn = "The raw_exec driver mounts no volumes, so no stock node can start the task. Remove the mount or use another driver."
    require {
      attribute = "meta.taskdriver.raw_exec.volume_mounts"
      value     = "true"
    }
  }

  rule "network-hostname" {
    when   = group.network[0].hostname != ""
    reason = "is in a group that sets network.hostname"
    warn   = "Only docker can set a network's hostname, so no stock node can start the task. Remove the hostname."
    require {
      attribute = "meta.taskdriver.raw_exec.network_hostname"
      value     = "true"
    }
  }
}
