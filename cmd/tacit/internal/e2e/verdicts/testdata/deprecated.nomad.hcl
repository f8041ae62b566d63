# Older ways to write a job, which Nomad still takes.
job "deprecated" {
  group "g" {
    max_client_disconnect = "1h"
    task "t" {
      driver = "docker"
      config { image = "app:1" }
      logs { enabled = true }
      resources {
        iops = 10
        network {
          mbits = 10
          port "http" {}
          port "admin" { static = 9000 }
        }
      }
      service {
        name = "web"
        port = "http"
        check {
          type     = "tcp"
          port     = "admin"
          interval = "10s"
          timeout  = "2s"
        }
      }
    }
  }
}
