# Nomad's own service discovery.
job "native" {
  group "g" {
    count = 2
    network {
      port "http" {}
      port "metrics" {
        static           = 9100
        ignore_collision = true
      }
    }
    service {
      name     = "web"
      provider = "nomad"
      port     = "http"
      address  = "web.example.com"
      check {
        type     = "http"
        path     = "/"
        method   = "GET"
        interval = "10s"
        timeout  = "2s"
        check_restart { limit = 2 }
      }
    }
    task "app" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      service {
        name     = "metrics"
        provider = "nomad"
        port     = "metrics"
        check {
          name     = "open"
          type     = "tcp"
          port     = "http"
          interval = "10s"
          timeout  = "2s"
        }
      }
    }
  }
}
