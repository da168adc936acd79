package testbed

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	masterName = "jobgate"
	// Without the delay, a new replica would wait 5 s for others to share its first copy.
	memberConfig = "save \"\"\nrepl-diskless-sync-delay 0\n"
)

// Sentinel is a primary with two replicas, watched by three Sentinels.
type Sentinel struct {
	// URL names all the Sentinels, in the form of redis.url.
	URL string
	// Servers are the primary and its replicas, whichever is which.
	Servers   []*Redis
	Sentinels []*Redis

	t testing.TB
}

// StartSentinel starts the servers with extra arguments, and returns when both
// replicas follow the primary and every Sentinel knows the rest. So that a busy
// machine causes no failover, the Sentinels are patient until SetDownAfter.
func StartSentinel(t testing.TB, redisArgs ...string) *Sentinel {
	t.Helper()
	Slow(t)
	primary := startRedis(t, memberConfig, redisArgs...)
	s := &Sentinel{Servers: []*Redis{primary}, t: t}
	where := strings.Replace(primary.Addr, ":", " ", 1)
	for range 2 {
		s.Servers = append(s.Servers, startRedis(t, memberConfig+"replicaof "+where+"\n", redisArgs...))
	}
	s.awaitReplicas(primary)
	for range 3 {
		// A vote that splits is held again after twice the failover timeout.
		config := fmt.Sprintf("sentinel monitor %[1]s %s 2\nsentinel failover-timeout %[1]s 2000\n", masterName, where)
		sentinel := startRedis(t, config, "--sentinel")
		// The usual periods run to seconds, and a Sentinel that is kept from the CPU for two stands aside for 30.
		sentinel.Do("SENTINEL", "DEBUG", "INFO-PERIOD", 300, "PING-PERIOD", 200, "ASK-PERIOD", 100, "PUBLISH-PERIOD", 200,
			"TILT-TRIGGER", Timeout.Milliseconds())
		s.Sentinels = append(s.Sentinels, sentinel)
	}
	s.URL = fmt.Sprintf("%s?master_name=%s&addr=%s&addr=%s", s.Sentinels[0].URL, masterName, s.Sentinels[1].Addr, s.Sentinels[2].Addr)
	s.SetDownAfter(2 * Timeout)
	s.await("the Sentinels know each other and the replicas", func() bool {
		return s.allReport("num-other-sentinels", "2") && s.allReport("num-slaves", "2")
	})
	return s
}

// Relax gives the Sentinels their usual periods, which cost less CPU, for a test without a failover.
func (s *Sentinel) Relax() {
	s.t.Helper()
	for _, sentinel := range s.Sentinels {
		sentinel.Do("SENTINEL", "DEBUG", "INFO-PERIOD", 10_000, "PING-PERIOD", 1000, "ASK-PERIOD", 1000, "PUBLISH-PERIOD", 2000)
	}
}

// SetDownAfter sets for how long the primary may be silent before it is replaced.
func (s *Sentinel) SetDownAfter(silence time.Duration) {
	s.t.Helper()
	for _, sentinel := range s.Sentinels {
		sentinel.Do("SENTINEL", "SET", masterName, "down-after-milliseconds", silence.Milliseconds())
	}
}

// Primary returns the server that all the Sentinels name, once they agree.
func (s *Sentinel) Primary() *Redis {
	s.t.Helper()
	return s.awaitPrimary(nil)
}

// Replicas returns the other servers.
func (s *Sentinel) Replicas() []*Redis {
	s.t.Helper()
	primary := s.Primary()
	return slices.DeleteFunc(slices.Clone(s.Servers), func(server *Redis) bool { return server == primary })
}

// Replace strikes the primary with a fault, such as Kill or Freeze. It returns when another
// serves, and the old one has been cured and has rejoined as a replica.
// It leaves the Sentinels patient.
func (s *Sentinel) Replace(fault, cure func(primary *Redis)) {
	s.t.Helper()
	old := s.Primary()
	s.awaitReplicas(old)
	fault(old)
	s.SetDownAfter(500 * time.Millisecond)
	s.awaitPrimary(old)
	s.SetDownAfter(2 * Timeout)
	cure(old)
	s.await("every server follows the new primary", func() bool { return s.followed(s.Primary()) })
}

func (s *Sentinel) awaitPrimary(not *Redis) (primary *Redis) {
	s.t.Helper()
	s.await("the Sentinels agree on a primary", func() bool {
		for _, primary = range s.Servers {
			if _, port, _ := net.SplitHostPort(primary.Addr); primary != not && s.allReport("port", port) {
				return true
			}
		}
		return false
	})
	return primary
}

func (s *Sentinel) awaitReplicas(primary *Redis) {
	s.t.Helper()
	s.await("the replicas follow the primary", func() bool { return s.followed(primary) })
}

// followed asks the replicas too. One is "online" while it still loads its copy, and
// Sentinel promotes none whose own link has been down for long.
func (s *Sentinel) followed(primary *Redis) bool {
	return !slices.ContainsFunc(s.Servers, func(server *Redis) bool {
		info, _ := server.try("INFO", "replication").Text()
		if server != primary {
			return !strings.Contains(info, "master_link_status:up")
		}
		return !strings.Contains(info, "role:master") || strings.Count(info, "state=online") != len(s.Servers)-1
	})
}

// allReport reports whether every Sentinel gives a value for a fact about the primary.
func (s *Sentinel) allReport(fact, value string) bool {
	return !slices.ContainsFunc(s.Sentinels, func(sentinel *Redis) bool {
		facts, _ := sentinel.try("SENTINEL", "MASTER", masterName).StringSlice()
		at := slices.Index(facts, fact)
		return at < 0 || facts[at+1] != value
	})
}

func (s *Sentinel) await(what string, happened func() bool) {
	s.t.Helper()
	require.True(s.t, Within(2*Timeout, happened), "waited in vain until %s", what)
}
