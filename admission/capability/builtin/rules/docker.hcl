# The rules of docker's rarer options, which most jobs need not wait for.
driver "docker" {
  # A containerd shim, such as io.containerd.kata.v2, needs no registration, so nodes do not list it.
  rule "runtime" {
    when = length(task.config.runtime) > 0 && !matches(task.config.runtime, "[$][{]|[.]")
    require {
      attribute = "attr.driver.docker.runtimes"
      operator  = "set_contains"
      value     = task.config.runtime
    }
  }

  rule "windows" {
    when = length(task.config.isolation) > 0
    require {
      attribute = "attr.kernel.name"
      value     = "windows"
    }
  }

  # A node without a limit lacks the attribute, and no constraint can say "unset or at least".
  rule "pids-limit" {
    when     = task.config.pids_limit != null && task.config.pids_limit > 0
    unproven = "The task fails on a node whose driver.docker.pids.limit is lower."
    require {
      attribute = "attr.driver.docker.pids.limit"
      operator  = ">="
      value     = task.config.pids_limit
    }
    require_advertised {
      attribute = "meta.taskdriver.docker.pids_limit"
      operator  = ">="
      value     = task.config.pids_limit
    }
  }

  rule "allow-runtimes" {
    when     = length(task.config.runtime) > 0 && !contains(["runc", "nvidia"], task.config.runtime)
    unproven = "The task fails where the plugin's allow_runtimes, which nodes do not report, is left at its default."
    require {
      attribute = "meta.taskdriver.docker.allow_runtimes"
      operator  = "set_contains"
      value     = task.config.runtime
    }
    also {
      when = task.config.runtime != null && contains(["runc", "nvidia"], task.config.runtime)
      require_advertised {
        attribute = "meta.taskdriver.docker.allow_runtimes"
        operator  = "set_contains"
        value     = task.config.runtime
      }
    }
  }

  rule "allowed-modes" {
    when     = length(task.config.ipc_mode) + length(task.config.pid_mode) + length(task.config.uts_mode) + length(task.config.userns_mode) > 0
    unproven = "From Nomad 2.0.4 the task fails unless the plugin has allow_privileged or lists the mode in allowed_modes, which nodes do not report."
    require {
      attribute = "meta.taskdriver.docker.allowed_modes"
      operator  = "allows"
      value     = join(",", [for k, v in task.config : "${k}:${split(":", v)[0]}" if matches(k, "^(ipc|pid|uts|userns)_mode$") && length(v) > 0])
    }
  }

  rule "nvidia-runtime" {
    when     = matches(device.name, "^nvidia/")
    reason   = "asks for device \"${device.name}\""
    unproven = "The task fails unless Docker has the runtime that the plugin's nvidia_runtime names, which nodes do not report."
    require {
      attribute = "attr.driver.docker.runtimes"
      operator  = "set_contains"
      value     = "nvidia"
    }
    require_advertised {
      attribute = "attr.driver.docker.runtimes"
      operator  = "set_contains"
      value     = "${meta.taskdriver.docker.nvidia_runtime}"
    }
  }

  rule "cpu-period" {
    when   = task.config.cpu_cfs_period != null && task.config.cpu_hard_limit && task.config.cpu_cfs_period != 0 && (task.config.cpu_cfs_period < 1000 || task.config.cpu_cfs_period > 1000000)
    reason = "has a hard CPU limit with a config.cpu_cfs_period of ${task.config.cpu_cfs_period}"
    deny   = "The period must be from 1000 to 1000000 microseconds."
  }

  rule "memory-hard-limit" {
    when   = task.config.memory_hard_limit != null && task.resources.memory_max == 0 && task.resources.memory > task.config.memory_hard_limit && task.config.memory_hard_limit > 0
    reason = "has a config.memory_hard_limit below its memory of ${task.resources.memory} MB"
    deny   = "Docker refuses a limit below the reservation. Raise it or remove it."
  }

  rule "tmpfs-source" {
    when = (task.config.mount != null || task.config.mounts != null) && anytrue([
      for m in concat(try(task.config.mount, []), try(task.config.mounts, [])) : try(m.type == "tmpfs" && matches(m.source, "^[^$%]"), false)
    ])
    reason = "gives a tmpfs mount a source"
    deny   = "The driver refuses that. Remove the source."
  }

  rule "container-path-as-source" {
    when = anytrue([
      for source in concat(try(task.config.volumes, []), [for m in concat(try(task.config.mount, []), try(task.config.mounts, [])) : try(m.source, "")]) :
      matches(source, "^[$][{]NOMAD_(TASK|ALLOC|SECRETS)_DIR[}]")
    ])
    reason = "mounts a source that starts with one of Nomad's folders"
    warn   = "The variable gives the path inside the container, such as /local, and Docker looks for that on the host. Write local/, secrets/ or ../alloc/ in its place."
    require {
      attribute = "attr.driver.docker.volumes.enabled"
      value     = "true"
    }
  }

  rule "seccomp-profile" {
    when   = task.config.security_opt != null && anytrue([for option in task.config.security_opt : matches(option, "^seccomp=([.]/)?(local/|secrets/|[$][{]NOMAD_(TASK|ALLOC|SECRETS)_DIR)")])
    reason = "names a seccomp profile in its own folder"
    warn   = "The driver does not look there, but opens the path on the host. Put the profile on the nodes, and give its whole path."
  }

  rule "command-line" {
    when   = mentions(task.config.command, " ") && task.config.entrypoint == null && matches(task.config.command, "^[^ $%]+ ")
    reason = "has a space in config.command"
    warn   = "No shell reads it, so the task fails unless the image's entrypoint splits it. Put the arguments in args."
  }

  rule "host-uts-hostname" {
    when   = task.config.uts_mode != null && task.config.uts_mode == "host" && task.config.hostname != null && matches(task.config.hostname, "^[^$%]")
    reason = "sets config.hostname together with uts_mode = \"host\""
    deny   = "Docker refuses to rename the host. Remove one of them."
  }

  # The driver reads the timeout only when it pulls, which it always does for the tag "latest".
  rule "pull-timeout" {
    when = (task.config.image_pull_timeout != null && task.config.load == null && !matches(task.config.image_pull_timeout, "^[-+]?(0?|([0-9.]+([nuµμm]?s|m|h))+)$|[$%][{]") &&
    (try(task.config.force_pull, false) || matches(task.config.image, "^[^$%@]*(:latest|/[^/:@$%]+)$|^[^/:@$%]+$")))
    reason = "has a config.image_pull_timeout that is no duration"
    deny   = "Write a number with a unit, such as \"5m\"."
    also {
      when = (task.config.image_pull_timeout != null && task.config.load == null && !matches(task.config.image_pull_timeout, "^[-+]?(0?|([0-9.]+([nuµμm]?s|m|h))+)$|[$%][{]") &&
      !(try(task.config.force_pull, false) || matches(task.config.image, "^[^$%@]*(:latest|/[^/:@$%]+)$|^[^/:@$%]+$")))
      reason = "has a config.image_pull_timeout that is no duration"
      warn   = "The task fails on any node that has to pull the image. Write a number with a unit, such as \"5m\"."
    }
  }
}
