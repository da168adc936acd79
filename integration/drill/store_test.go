//go:build linux

package drill

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/jobgate/jobgate/integration/testbed"
)

// setUp is a way to run the store.
type setUp struct {
	name      string
	arguments []string
	sentinel  bool
	// replicas is jobgate's redis.replicas.
	replicas int
}

var (
	fsyncAlways = []string{"--appendonly", "yes", "--appendfsync", "always"}
	snapshots   = []string{"--appendonly", "no", "--save", "3600 1 300 100 60 10000"} // as with no redis.conf

	safeSentinel    = setUp{"Sentinel, `appendfsync always`, `redis.replicas: 1`", fsyncAlways, true, 1}
	safeRedis       = setUp{"One Redis, `appendfsync always`", fsyncAlways, false, 0}
	everySecond     = setUp{"One Redis, `appendfsync everysec`", []string{"--appendonly", "yes"}, false, 0}
	defaultRedis    = setUp{"One Redis, default settings", snapshots, false, 0}
	defaultSentinel = setUp{"Sentinel, default settings", snapshots, true, 0}
)

type store struct {
	setUp
	// busy is held during a fault. No set-up is meant to survive two at once.
	busy     sync.Mutex
	url      string
	servers  []*testbed.Redis
	sentinel *testbed.Sentinel
}

func (s setUp) start(t *testing.T) *store {
	if !s.sentinel {
		server := testbed.StartRedis(t, s.arguments...)
		return &store{setUp: s, url: server.URL, servers: []*testbed.Redis{server}}
	}
	sentinel := testbed.StartSentinel(t, s.arguments...)
	return &store{setUp: s, url: sentinel.URL, servers: sentinel.Servers, sentinel: sentinel}
}

func (s *store) primary() *testbed.Redis {
	if s.sentinel == nil {
		return s.servers[0]
	}
	return s.sentinel.Primary()
}

func (s *store) replicated() bool {
	return strings.Count(fmt.Sprint(s.primary().Do("INFO", "replication")), "state=online") == len(s.servers)-1
}

// link is all of one node's ways to the store or to its gateway.
type link []*testbed.Proxy

func (l link) each(do func(*testbed.Proxy)) {
	for _, proxy := range l {
		do(proxy)
	}
}

// newLink returns a link and the URL that leads through it. The Sentinels seem to
// name its proxies, whose ports have as many digits as the servers' own.
func (s *store) newLink(t *testing.T) (l link, url string) {
	var ports []string
	through := func(server *testbed.Redis) {
		proxy := testbed.StartProxy(t, server.Addr)
		_, actual, _ := net.SplitHostPort(server.Addr)
		_, seeming, _ := net.SplitHostPort(proxy.Addr)
		l, ports = append(l, proxy), append(ports, actual, seeming)
	}
	for _, server := range s.servers {
		through(server)
	}
	if s.sentinel != nil {
		for _, sentinel := range s.sentinel.Sentinels {
			through(sentinel)
		}
	}
	replacer := strings.NewReplacer(ports...)
	l[len(s.servers):].each(func(toSentinel *testbed.Proxy) { toSentinel.Rewrite(replacer) })
	return l, replacer.Replace(s.url)
}
