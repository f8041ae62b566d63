# Connect sidecars, a transparent proxy and a native service.
job "connect" {
  group "api" {
    network {
      mode = "bridge"
      port "metrics" { to = -1 }
    }
    service {
      name = "api"
      port = "8080"
      check {
        name     = "live"
        type     = "http"
        path     = "/live"
        expose   = true
        interval = "10s"
        timeout  = "2s"
      }
      connect {
        sidecar_service {
          tags = ["mesh"]
          proxy {
            local_service_port = 8080
            upstreams {
              destination_name = "db"
              local_bind_port  = 5432
              mesh_gateway { mode = "local" }
            }
            upstreams {
              destination_name = "cache"
              local_bind_port  = 6379
            }
            expose {
              path {
                path            = "/metrics"
                protocol        = "http"
                local_path_port = 9102
                listener_port   = "metrics"
              }
            }
            config { protocol = "http" }
          }
        }
        sidecar_task {
          kill_timeout = "10s"
          env { LOG = "debug" }
          logs { max_files = 2 }
          resources {
            cpu    = 50
            memory = 64
          }
        }
      }
    }
    task "app" {
      driver = "docker"
      config { image = "api:1" }
    }
  }

  group "front" {
    network {
      mode = "bridge"
      port "debug" { static = 6060 }
    }
    service {
      name = "front"
      port = "8080"
      connect {
        sidecar_service {
          proxy {
            transparent_proxy {
              uid                    = "101"
              exclude_inbound_ports  = ["debug", "9999"]
              exclude_outbound_ports = [443]
              exclude_outbound_cidrs = ["192.0.2.0/24"]
              exclude_uids           = ["1000"]
            }
          }
        }
      }
    }
    task "app" {
      driver = "docker"
      config { image = "front:1" }
    }
  }

  group "direct" {
    network {
      port "rpc" {}
    }
    service {
      name = "direct"
      port = "rpc"
      connect { native = true }
    }
    task "app" {
      driver = "docker"
      config { image = "direct:1" }
    }
  }
}
