driver "qemu" {
  fingerprint = "attr.nomad.version"
  latest      = "2.0.5"

  options = {
    accelerator       = string
    args              = list(string)
    drive_interface   = { type = string, versions = ">= 1.3.4" }
    emulator          = { type = string, versions = ">= 1.11.1" }
    graceful_shutdown = bool
    guest_agent       = { type = bool, versions = ">= 1.3.2" }
    image_path        = { type = string, required = true }
    machine_type      = { type = string, versions = ">= 1.11.1" }
    port_map          = map(int)
  }

  # Only 1.11.2 and later take a short name, and they all list their emulators.
  rule "emulators" {
    when = length(task.config.emulator) > 0 && !matches(task.config.emulator, "^qemu-system-|[$][{]")
    require {
      attribute = "attr.driver.qemu.emulators"
      operator  = "set_contains"
      value     = task.config.emulator
    }
  }

  rule "emulator-binary" {
    when     = task.config.emulator != null && startswith(task.config.emulator, "qemu-system-")
    unproven = "The task fails on a node without that emulator, and 1.11.1 does not report which it has. With the short name, which needs 1.11.2, it is checked."
    require {
      attribute = "attr.driver.qemu.emulators"
      operator  = "set_contains"
      value     = trimprefix(task.config.emulator, "qemu-system-")
    }
  }

  rule "kvm" {
    when = task.config.accelerator == "kvm"
    require {
      attribute = "attr.kernel.name"
      operator  = "!="
      value     = "windows"
    }
  }

  rule "group-network" {
    when   = group.network[0].mode != "" && group.network[0].mode != "host"
    reason = "joins a ${group.network[0].mode} network"
    require {
      capability = "qemu.group_network"
      version    = ">= 1.0.4"
    }
  }

  rule "image-paths" {
    when     = outside_alloc(task.config.image_path)
    unproven = "The image is outside the allocation's directory, so the task fails unless the plugin's image_paths, which nodes do not report, cover it."
    require {
      attribute = "meta.taskdriver.qemu.image_paths"
      operator  = "set_contains"
      value     = regex_replace(task.config.image_path, "/[^/]*$", "")
    }
  }

  rule "args-allowlist" {
    when     = task.config.args != null && anytrue([for arg in task.config.args : startswith(arg, "-")])
    unproven = "The task fails where the plugin has an args_allowlist, which nodes do not report, that lacks one of the flags."
    require {
      attribute = "meta.taskdriver.qemu.args_allowlist"
      operator  = "set_contains"
      value     = join(",", [for arg in task.config.args : arg if startswith(arg, "-")])
    }
  }

  rule "signals" {
    when = template.change_mode == "signal"
    warn = "The qemu driver cannot signal a task, so this fails on every node when it is first used."
    also { when = task.vault.change_mode == "signal" }
    also { when = identity.change_mode == "signal" }
  }

  rule "exec" {
    when = task.action != null
    warn = "The qemu driver cannot run a command inside a task, so this fails on every node when it is first used."
    also { when = template.change_script != null }
    also {
      when   = check.type == "script"
      reason = "has a script check"
    }
    also {
      when = mentions(group.service, "script") && anytrue(flatten([for s in group.service : [for c in s.check :
        c.type == "script" && concat(compact([c.task, s.task]), [task.name])[0] == task.name
      ]]))
      reason = "runs a script check of its group"
    }
  }

  rule "volume-mounts" {
    when = volume_mount != null
    warn = "The qemu driver mounts no volumes, so no stock node can start the task. Remove the mount or use another driver."
    require {
      attribute = "meta.taskdriver.qemu.volume_mounts"
      value     = "true"
    }
  }

  rule "network-hostname" {
    when   = group.network[0].hostname != ""
    reason = "is in a group that sets network.hostname"
    warn   = "Only docker can set a network's hostname, so no stock node can start the task. Remove the hostname."
    require {
      attribute = "meta.taskdriver.qemu.network_hostname"
      value     = "true"
    }
  }
}
