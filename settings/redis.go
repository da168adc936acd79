package settings

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/jobgate/jobgate/tasks"
)

// Redis says where jobs are stored.
type Redis struct {
	URL string `key:"url" as:"redis_url" is:"secret"` // empty: the embedded store
	// Replicas is how many replicas must have a change before it is acknowledged.
	Replicas int `key:"replicas" default:"0" min:"0"`
	// AcceptDataLoss allows a Redis that has neither an append-only file nor a replica.
	AcceptDataLoss bool     `key:"accept_data_loss" default:"false"`
	TLS            RedisTLS `key:"tls"`
}

// RedisTLS adds to a rediss:// URL. Its files are in PEM.
type RedisTLS struct {
	CAFile     string `key:"ca_file" as:"path"` // empty: the system's authorities
	CertFile   string `key:"cert_file" as:"path"`
	KeyFile    string `key:"key_file" as:"path"`    // empty: the key is in CertFile
	ServerName string `key:"server_name" as:"host"` // empty: the host that is dialled
}

func (r Redis) checkTogether() error {
	switch {
	case r.Replicas > 0 && r.URL == "":
		return errors.New("redis.replicas needs redis.url, since the embedded store has none")
	case r.TLS != RedisTLS{} && !strings.HasPrefix(strings.ToLower(r.URL), "rediss://"):
		return errors.New("redis.tls needs a redis.url that starts with rediss://")
	case r.TLS.KeyFile != "" && r.TLS.CertFile == "":
		return errors.New("redis.tls.key_file needs redis.tls.cert_file")
	}
	return nil
}

// Options returns what tasks.Open needs besides the URL. It reads the TLS files.
func (r Redis) Options() ([]tasks.Option, error) {
	if err := r.checkTogether(); err != nil {
		return nil, err
	}
	options := []tasks.Option{tasks.WithReplicas(r.Replicas), tasks.WithDataLoss(r.AcceptDataLoss)}
	if r.TLS == (RedisTLS{}) {
		return options, nil
	}
	config := &tls.Config{ServerName: r.TLS.ServerName}
	if r.TLS.CAFile != "" {
		var err error
		if config.RootCAs, err = ReadAuthorities(r.TLS.CAFile); err != nil {
			return nil, fmt.Errorf("redis.tls.ca_file: %w", err)
		}
	}
	if r.TLS.CertFile != "" {
		if _, err := r.TLS.certificate(nil); err != nil {
			return nil, err
		}
		config.GetClientCertificate = r.TLS.certificate
	}
	return append(options, tasks.WithTLS(config)), nil
}

// certificate reads the files for each connection, so that a renewed one needs no restart.
func (t RedisTLS) certificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	pair, err := TLS{t.CertFile, cmp.Or(t.KeyFile, t.CertFile)}.KeyPair()
	if err != nil {
		return nil, fmt.Errorf("redis.tls.cert_file and key_file: %w", err)
	}
	return pair, nil
}
