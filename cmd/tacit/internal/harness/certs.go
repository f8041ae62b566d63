package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certs are PEM files: an authority, and one certificate that it signed, good
// for a loopback server, a Nomad agent or a client.
type Certs struct {
	CA   string
	Cert string
	Key  string
}

// NewCerts makes a new authority and certificate.
func NewCerts(t testing.TB) *Certs {
	t.Helper()
	dir := SharedTempDir(t)
	write := func(name, kind string, der []byte, err error) string {
		path := filepath.Join(dir, name)
		if err == nil {
			err = os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o644)
		}
		Must(t, err)
		return path
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	caKey, key := newKey(t), newKey(t)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, NotBefore: from, NotAfter: until,
		DNSNames:    []string{"localhost", "server.global.nomad", "client.global.nomad"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}

	var certs Certs
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, &caKey.PublicKey, caKey)
	certs.CA = write("ca.pem", "CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, leaf, ca, &key.PublicKey, caKey)
	certs.Cert = write("cert.pem", "CERTIFICATE", der, err)
	der, err = x509.MarshalECPrivateKey(key)
	certs.Key = write("key.pem", "EC PRIVATE KEY", der, err)
	return &certs
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	return key
}

// SharedTempDir is a temporary folder that an unprivileged agent can use.
func SharedTempDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "tacit-test-")
	if err == nil {
		err = os.Chmod(dir, 0o777)
	}
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
