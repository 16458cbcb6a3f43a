package daemon

import (
	"crypto/tls"
	"fmt"
	"reflect"
	"time"
)

// loadCertificate returns nil without --tls-cert, and the one in force if the files still have that. It refuses to
// replace that with one which clients would refuse for its dates.
func (d *Daemon) loadCertificate() (*tls.Certificate, error) {
	if d.flags.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(d.flags.TLSCert, d.flags.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	inForce, now := d.access.Load(), time.Now()
	switch leaf := certificate.Leaf; {
	case inForce == nil:
	case reflect.DeepEqual(inForce.certificate.Certificate, certificate.Certificate):
		return inForce.certificate, nil
	case now.After(leaf.NotAfter), now.Before(leaf.NotBefore):
		const text = "--tls-cert: the new certificate is valid only from %s to %s"
		return nil, fmt.Errorf(text, leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	return &certificate, nil
}

// currentCertificate is for [tls.Config]. Connections that are open keep the certificate with which they began.
func (d *Daemon) currentCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return d.access.Load().certificate, nil
}
