// Package embedded tests the embedded server with Nomad's own CLI.
package embedded
