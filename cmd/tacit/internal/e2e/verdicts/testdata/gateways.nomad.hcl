# Each kind of Connect gateway. None needs a task of its own.
job "gateways" {
  group "ingress" {
    network {
      mode = "bridge"
      port "in" { static = 8080 }
    }
    service {
      name = "ingress"
      port = "8080"
      connect {
        gateway {
          proxy {
            connect_timeout               = "2s"
            envoy_dns_discovery_type      = "LOGICAL_DNS"
            envoy_gateway_no_default_bind = true
            envoy_gateway_bind_addresses "web" {
              address = "0.0.0.0"
              port    = 8080
            }
          }
          ingress {
            tls {
              enabled         = true
              tls_min_version = "TLSv1_2"
            }
            listener {
              port     = 8080
              protocol = "http"
              service {
                name            = "web"
                hosts           = ["web.example.com"]
                max_connections = 100
                request_headers {
                  add { via = "ingress" }
                }
              }
            }
            listener {
              port = 5432
              service { name = "db" }
            }
          }
        }
      }
    }
  }

  group "terminating" {
    network { mode = "bridge" }
    service {
      name = "terminating"
      connect {
        gateway {
          terminating {
            service {
              name      = "billing"
              ca_file   = "ca.pem"
              cert_file = "cert.pem"
              key_file  = "key.pem"
              sni       = "billing.example.com"
            }
          }
        }
      }
    }
  }

  group "mesh" {
    network {
      mode = "host"
      port "wan" {}
    }
    service {
      name = "mesh"
      port = "wan"
      connect {
        gateway {
          mesh {}
        }
      }
    }
  }
}
