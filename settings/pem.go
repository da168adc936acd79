package settings

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/jobgate/jobgate/text"
)

// ReadPEM drops a byte-order mark, behind which the first block would go unseen.
func ReadPEM(path string) ([]byte, error) {
	raw, err := os.ReadFile(path)
	decoded, _ := text.Decode(string(raw), "") // the comments between blocks may be in any encoding
	return []byte(decoded), err
}

// ReadAuthorities reads the certificates that a client is to trust.
func ReadAuthorities(path string) (*x509.CertPool, error) {
	blocks, err := ReadPEM(path)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(blocks) {
		err = fmt.Errorf("%s holds no certificate in PEM, which starts with -----BEGIN CERTIFICATE-----", path)
	}
	return pool, err
}

// KeyPair reads the certificate and its key.
func (t TLS) KeyPair() (*tls.Certificate, error) {
	certificate, certificateErr := ReadPEM(t.CertFile)
	key, keyErr := ReadPEM(t.KeyFile)
	pair, err := tls.X509KeyPair(certificate, key)
	return &pair, cmp.Or(certificateErr, keyErr, err)
}
