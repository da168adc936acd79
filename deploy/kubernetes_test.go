//go:build linux

package deploy

import (
	"crypto/rand"
	"encoding/json"
	"net"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/integration/testbed"
)

// cluster is a real API server without nodes: it validates and stores, and runs nothing.
type cluster struct {
	shell
	kubectl []string
}

func startCluster(t *testing.T) cluster {
	t.Helper()
	s, token := newShell(t), rand.Text()
	etcd, peers := "http://"+testbed.FreeAddr(t), "http://"+testbed.FreeAddr(t)
	s.start("etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", peers,
		"--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)

	addr, certificate := testbed.FreeAddr(t), gatewaytest.Certificate(t)
	host, port, _ := net.SplitHostPort(addr)
	s.start("kube-apiserver", "--etcd-servers", etcd, "--bind-address", host, "--secure-port", port,
		"--advertise-address", host, "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.96.0.0/24",
		"--tls-cert-file", certificate.CertFile, "--tls-private-key-file", certificate.KeyFile,
		"--service-account-key-file", certificate.CertFile, "--service-account-signing-key-file", certificate.KeyFile,
		"--service-account-issuer", "https://"+addr, "--token-auth-file", s.write("tokens", token+",admin,admin,system:masters"))

	c := cluster{s.with("HOME="+s.dir, "KUBECONFIG="+s.write("kubeconfig", "")), []string{
		"kubectl", "--server", "https://" + addr, "--certificate-authority", certificate.CertFile, "--token", token, "--namespace", "jobgate",
	}}
	ready := slices.Concat(c.kubectl, []string{"get", "--raw", "/readyz"})
	require.Eventually(t, func() bool { return c.command(ready...).Run() == nil }, 4*testbed.Timeout, 500*time.Millisecond, "the API server did not start")
	return c
}

// object is part of a Deployment, a StatefulSet or a ConfigMap.
type object struct {
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct{ Template struct{ Spec pod } }
}

type pod struct {
	TerminationGracePeriodSeconds int
	Volumes                       []struct {
		Name      string
		ConfigMap struct{ Name string }
	}
	Containers []struct {
		Args []string
		Env  []struct {
			Name, Value string
			ValueFrom   struct{ SecretKeyRef struct{ Name, Key string } }
		}
		Ports                                       []struct{ ContainerPort int }
		VolumeMounts                                []struct{ Name, MountPath string }
		StartupProbe, LivenessProbe, ReadinessProbe struct{ HTTPGet struct{ Path string } }
	}
}

// container does a kubelet's part. The secrets' keys are "NAME/KEY".
func (p pod) container(t *testing.T, objects map[string]object, secrets map[string]string) container {
	t.Helper()
	require.Len(t, p.Containers, 1)
	spec := p.Containers[0]
	c := container{
		env: map[string]string{}, files: map[string]string{}, port: spec.Ports[0].ContainerPort,
		grace:  time.Duration(p.TerminationGracePeriodSeconds) * time.Second,
		probes: []string{spec.StartupProbe.HTTPGet.Path, spec.LivenessProbe.HTTPGet.Path, spec.ReadinessProbe.HTTPGet.Path},
	}
	expand := func(text string) string {
		for name, value := range c.env {
			text = strings.ReplaceAll(text, "$("+name+")", value)
		}
		return text
	}
	for _, variable := range spec.Env {
		c.env[variable.Name] = expand(variable.Value)
		if secret := variable.ValueFrom.SecretKeyRef; secret.Name != "" {
			require.Contains(t, secrets, secret.Name+"/"+secret.Key)
			c.env[variable.Name] = secrets[secret.Name+"/"+secret.Key]
		}
	}
	for _, arg := range spec.Args {
		c.args = append(c.args, expand(arg))
	}
	files := map[string]map[string]string{}
	for _, volume := range p.Volumes {
		files[volume.Name] = objects[volume.ConfigMap.Name].Data
	}
	for _, mount := range spec.VolumeMounts {
		for name, content := range files[mount.Name] {
			c.files[path.Join(mount.MountPath, name)] = content
		}
	}
	return c
}

func TestKubernetes(t *testing.T) {
	t.Parallel()
	c := startCluster(t)

	// A pod that the namespace's security level would refuse gives a warning.
	apply := slices.Concat(c.kubectl, []string{"apply", "--validate=strict", "--warnings-as-errors"})
	var applied struct{ Items []object }
	output := c.run(slices.Concat(apply, []string{"--kustomize", testbed.Source(t, "deploy/kubernetes"), "--output", "json"})...)
	require.NoError(t, json.Unmarshal([]byte(output), &applied))
	asRoot := strings.ReplaceAll(read(t, "kubernetes/worker.yaml"), "runAsNonRoot: true", "runAsNonRoot: false")
	assert.Contains(t, c.fail(slices.Concat(apply, []string{"--dry-run=server", "--filename", c.write("root.yaml", asRoot)})...), "PodSecurity")

	objects := map[string]object{}
	for _, o := range applied.Items {
		if o.Data != nil || o.Spec.Template.Spec.Containers != nil {
			objects[o.Metadata.Name] = o
		}
	}
	secrets := map[string]string{}
	for _, key := range []string{"redis-password", "admin-token", "metrics-token"} {
		assert.Contains(t, read(t, "../docs/deployment.md"), "--from-literal "+key+"=")
		secrets["jobgate/"+key] = rand.Text()
	}
	named := func(name string) container { return objects[name].Spec.Template.Spec.container(t, objects, secrets) }
	assertStackWorks(t, named("redis"), named("gateway"), named("worker"))
}
