# Consul services with each type of check.
job "consul" {
  group "g" {
    consul {}
    network {
      mode     = "bridge"
      hostname = "web-${NOMAD_ALLOC_INDEX}"
      dns { servers = ["192.0.2.53"] }
      cni { args = { zone = "a" } }
      port "http" { to = 8080 }
      port "admin" {
        static       = 9000
        host_network = "private"
      }
      port "grpc" { static = 9001 }
    }
    service {
      name        = "${JOB}-web"
      port        = "http"
      tags        = ["web"]
      canary_tags = ["canary"]
      meta { version = "1" }
      tagged_addresses { wan = "192.0.2.1" }
      weights { passing = 5 }
      check_restart { limit = 3 }
      identity {
        aud = ["consul.io"]
        ttl = "1h"
      }
      check {
        name     = "ready"
        type     = "http"
        path     = "/ready"
        method   = "POST"
        body     = "{}"
        interval = "10s"
        timeout  = "2s"
        header { Accept = ["text/plain"] }

        success_before_passing   = 2
        failures_before_critical = 3
      }
      check {
        type     = "script"
        task     = "app"
        command  = "/bin/probe"
        interval = "30s"
        timeout  = "5s"
      }
    }

    task "app" {
      driver = "docker"
      config { image = "app:1" }
      consul {}
      service {
        name = "rpc"
        port = "grpc"
        check {
          type           = "grpc"
          grpc_service   = "health"
          initial_status = "warning"
          on_update      = "ignore_warnings"
          interval       = "10s"
          timeout        = "2s"
          check_restart {
            limit           = 2
            grace           = "30s"
            ignore_warnings = true
          }
        }
      }
      service {
        port         = "7000"
        address_mode = "driver"
        check {
          type         = "tcp"
          address_mode = "driver"
          interval     = "10s"
          timeout      = "2s"
        }
      }
    }
  }
}
