job "vault" {
  group "g" {
    task "t" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      vault {
        role          = "app"
        change_mode   = "signal"
        change_signal = "sigusr1"
      }
      identity {
        name = "vault_default"
        aud  = ["vault.io"]
        ttl  = "1h"
      }
      secret "db" {
        provider = "vault"
        path     = "kv/db"
        config { engine = "kv_v2" }
      }
    }
  }
}
