# Every block of a task.
job "task" {
  group "g" {
    count = 2

    volume "data" {
      type   = "host"
      source = "data"
    }
    volume "shared" {
      type            = "csi"
      source          = "shared"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
      per_alloc       = true
      mount_options {
        fs_type     = "ext4"
        mount_flags = ["noatime"]
      }
    }

    task "app" {
      driver         = "docker"
      user           = "nobody"
      leader         = true
      kill_timeout   = "20s"
      kill_signal    = "SIGINT"
      shutdown_delay = "1s"
      config { image = "app:1" }
      env { MODE = "live" }
      meta { tier = "web" }
      logs {
        max_files     = 3
        max_file_size = 20
      }
      resources {
        cpu        = 200
        memory     = 128
        memory_max = 256
        secrets    = 4
        device "nvidia/gpu" {
          count = 1
          constraint {
            attribute = "${device.attr.memory}"
            operator  = ">="
            value     = "2 GiB"
          }
          affinity {
            attribute = "${device.model}"
            value     = "T4"
          }
        }
      }
      volume_mount {
        volume           = "data"
        destination      = "/data"
        propagation_mode = "host-to-task"
        selinux_label    = "Z"
      }
      artifact {
        source      = "https://example.com/app.tar.gz"
        destination = "local/app"
        options { checksum = "md5:0123456789abcdef0123456789abcdef" }
        headers { Accept = "*/*" }
      }
      artifact {
        source = "https://example.com/app.conf"
        mode   = "file"
      }
      template {
        data        = "A=1"
        destination = "secrets/app.env"
        env         = true
        wait {
          min = "2s"
          max = "10s"
        }
      }
      template {
        source        = "local/app.conf"
        destination   = "local/live.conf"
        change_mode   = "signal"
        change_signal = "sighup"
        perms         = "600"
        uid           = 1000
        gid           = 1000
      }
      template {
        data        = "x"
        destination = "local/routes"
        change_mode = "script"
        change_script {
          command       = "/bin/reload"
          args          = ["now"]
          fail_on_error = true
        }
      }
      identity {
        env  = true
        file = true
      }
      identity {
        name          = "cloud"
        aud           = ["example.com"]
        ttl           = "1h"
        file          = true
        filepath      = "local/cloud.jwt"
        change_mode   = "signal"
        change_signal = "SIGHUP"
      }
      action "flush" {
        command = "/bin/flush"
        args    = ["-all"]
      }
      secret "db" {
        provider = "nomad"
        path     = "nomad/jobs/task"
        config { namespace = "default" }
      }
      secret "api" {
        provider = "keyring"
        path     = "api"
        env { REGION = "eu" }
      }
    }

    task "setup" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      lifecycle { hook = "prestart" }
      resources { cores = 1 }
    }
  }
}
