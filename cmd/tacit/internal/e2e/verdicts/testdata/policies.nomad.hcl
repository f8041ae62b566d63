# Placement rules and policies, at each level that takes them.
job "policies" {
  region      = "global"
  datacenters = ["dc1", "eu-*"]
  priority    = 70
  all_at_once = true
  meta { owner = "shop" }

  ui {
    description = "The shop's front end"
    link {
      label = "Runbook"
      url   = "https://example.com/runbook"
    }
  }
  constraint {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }
  constraint { distinct_hosts = true }
  affinity {
    attribute = "${node.datacenter}"
    value     = "dc1"
    weight    = 30
  }
  spread {
    attribute = "${meta.rack}"
    weight    = 60
    target "r1" { percent = 60 }
    target "r2" { percent = 40 }
  }
  update {
    stagger      = "10s"
    max_parallel = 2
  }
  reschedule { delay = "10s" }
  migrate { max_parallel = 2 }

  group "web" {
    count          = 3
    shutdown_delay = "2s"

    constraint {
      distinct_property = "${meta.rack}"
      value             = "2"
    }
    constraint {
      attribute = "${attr.nomad.version}"
      semver    = ">= 1.6.0"
    }
    affinity {
      attribute = "${attr.nomad.version}"
      version   = "~> 1.9"
      weight    = -20
    }
    spread { attribute = "${node.datacenter}" }
    update {
      canary            = 1
      auto_promote      = true
      auto_revert       = true
      health_check      = "task_states"
      min_healthy_time  = "5s"
      healthy_deadline  = "1m"
      progress_deadline = "3m"
    }
    restart {
      attempts = 3
      interval = "1m"
      delay    = "10s"
      mode     = "delay"
    }
    reschedule {
      attempts       = 4
      interval       = "1h"
      delay_function = "fibonacci"
      max_delay      = "2m"
      unlimited      = false
    }
    migrate {
      health_check     = "task_states"
      min_healthy_time = "1s"
      healthy_deadline = "1m"
    }
    disconnect {
      lost_after = "1h"
      reconcile  = "keep_original"
    }
    ephemeral_disk {
      size    = 500
      sticky  = true
      migrate = true
    }
    scaling {
      min = 1
      max = 5
      policy { cooldown = "1m" }
    }

    task "app" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      constraint {
        attribute = "${attr.cpu.arch}"
        regexp    = "^(amd|arm)64$"
      }
      constraint {
        attribute = "${meta.drained}"
        operator  = "is_not_set"
      }
      affinity {
        attribute        = "${meta.disks}"
        set_contains_any = "ssd,nvme"
      }
      restart { attempts = 1 }
    }
  }

  group "cache" {
    disconnect { stop_on_client_after = "5m" }
    task "store" {
      driver = "raw_exec"
      config { command = "/bin/true" }
    }
  }
}
