# No attribute gives this plugin's version, so it has no fingerprint.
driver "exec2" {
  latest = "0.1.2"

  options = {
    args          = list(string)
    command       = { type = string, required = true }
    oom_score_adj = int
    unveil        = list(string)
  }

  rule "unveil" {
    when = length(task.config.unveil) > 0
    require {
      attribute = "attr.driver.exec2.unveil.tasks"
      value     = "true"
    }
  }

  rule "exec" {
    when = task.action != null
    warn = "The exec2 driver cannot run a command inside a task, so this fails on every node when it is first used."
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
    warn = "The exec2 driver mounts no volumes, so no stock node can start the task. Remove the mount or use another driver."
    require {
      attribute = "meta.taskdriver.exec2.volume_mounts"
      value     = "true"
    }
  }

  rule "network-hostname" {
    when   = group.network[0].hostname != ""
    reason = "is in a group that sets network.hostname"
    warn   = "Only docker can set a network's hostname, so no stock node can start the task. Remove the hostname."
    require {
      attribute = "meta.taskdriver.exec2.network_hostname"
      value     = "true"
    }
  }
}
