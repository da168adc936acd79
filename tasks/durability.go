package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The commands come first, since a Redis that is restarted with appendonly yes ignores its snapshot.
var errNotDurable = errors.New("this Redis has neither an append-only file nor a replica, so a crash would lose jobs: " +
	"run `redis-cli CONFIG SET appendonly yes` and then put `appendonly yes` in redis.conf, or turn on either at your hosted service. " +
	"For a trial, set redis.accept_data_loss to true")

// checkDurability goes by INFO, since hosted services deny CONFIG. It passes a server that does not say.
func (s *Store) checkDurability(info serverInfo) error {
	// A failover, or a replica's restart, must not keep jobgate from starting. Redis keeps its
	// backlog for an hour after its last replica has left. A backup by SYNC leaves one too.
	wasPromoted := number(info["second_repl_offset"]) > 0
	awaitsReplica := s.replicas.need > 0 || info["repl_backlog_active"] == "1" && (s.sentinel || wasPromoted)
	if info["aof_enabled"] != "0" || number(info["connected_slaves"]) > 0 || awaitsReplica || s.acceptDataLoss {
		return nil
	}
	return errNotDurable
}

// Assessment says how safe jobs are from one kind of trouble.
type Assessment struct {
	Subject string // "crash", "failover" or "memory"
	Text    string
	// Risky means that acknowledged jobs can be lost, and Blocked that jobgate refuses new ones, or the store.
	Risky, Blocked bool
}

// Assess says what a crash or a failover of Redis could lose, and how full it is.
// Of the embedded store, which has every answered write on disk, it says only the last.
func (s *Store) Assess(ctx context.Context) ([]Assessment, error) {
	info, err := s.serverInfo(ctx, "default")
	if err != nil {
		return nil, err
	} else if s.isEmbedded {
		return []Assessment{s.assessMemory(info)}, nil
	}
	// Whatever the server keeps to itself is reported as unknown.
	config := map[string]string{}
	for _, pattern := range []string{"*appendfsync*", "save"} {
		for name, value := range s.redis.ConfigGet(ctx, pattern).Val() {
			config[name] = value
		}
	}
	all := []Assessment{assessCrash(info, config)}
	if err := s.checkDurability(info); err != nil {
		all[0] = Assessment{Subject: "crash", Text: "jobgate will not start, since " + err.Error() + ".", Risky: true, Blocked: true}
	}
	if need := s.replicas.need; need > 0 || s.sentinel || number(info["connected_slaves"]) > 0 {
		all = append(all, assessFailover(info, need))
	}
	return append(all, s.assessMemory(info)), nil
}

func assessCrash(info serverInfo, config map[string]string) Assessment {
	const remedy = " To lose nothing, set appendonly yes and appendfsync always."
	risk := func(text string) Assessment { return Assessment{Subject: "crash", Text: text + remedy, Risky: true} }
	rules, rulesKnown := config["save"]
	switch logged, fsync := info["aof_enabled"], config["appendfsync"]; {
	case logged == "":
		return risk("Redis does not say how it keeps its data, so a crash may lose every job.")
	case logged == "0" && !rulesKnown:
		return risk("Redis keeps no append-only file, so a crash loses all since its last snapshot, if it takes any.")
	case logged == "0" && rules == "":
		return risk("Redis keeps nothing on disk, so a crash or a restart loses every job.")
	case logged == "0":
		return risk(fmt.Sprintf("Redis only takes snapshots, so a crash loses the changes of up to %s.", longestUnsaved(rules)))
	case fsync == "":
		return risk("Redis keeps an append-only file, but does not show its appendfsync. With the usual everysec, a crash can lose the last 2 seconds.")
	case fsync == "no":
		return risk("Redis has appendfsync no, so a crash of its machine loses what the system has not yet written, on Linux about 30 seconds.")
	case config["no-appendfsync-on-rewrite"] == "yes":
		return Assessment{Subject: "crash", Risky: true, Text: "Redis has no-appendfsync-on-rewrite yes, so a crash of its machine " +
			"during a rewrite can lose about 30 seconds. Set it to no."}
	case fsync == "everysec":
		return risk("Redis has appendfsync everysec, so a crash can lose the last 2 seconds.")
	}
	return Assessment{Subject: "crash", Text: "Redis has each change on disk before it answers, so a crash loses nothing."}
}

// longestUnsaved reads rules of the form "seconds changes ...". A lone change waits
// for the first that asks for no more than one.
func longestUnsaved(rules string) string {
	var waits []int64
	for rule := range slices.Chunk(strings.Fields(rules), 2) {
		if number(rule[len(rule)-1]) <= 1 {
			waits = append(waits, number(rule[0]))
		}
	}
	if len(waits) == 0 {
		return "any length of time"
	}
	return (time.Duration(slices.Min(waits)) * time.Second).String()
}

func assessFailover(info serverInfo, need int) Assessment {
	a, have := Assessment{Subject: "failover"}, int(number(info["connected_slaves"]))
	switch {
	case need == 0:
		a.Risky, a.Text = true, "A failover loses the changes that the new primary has not received. To wait for them, set redis.replicas."
	case have < need:
		a.Blocked, a.Text = true, fmt.Sprintf("redis.replicas is %d, and Redis has %d. No job is added or started until it has enough.", need, have)
	default:
		a.Text = fmt.Sprintf("Each change waits for %d of the %d replicas, so a failover to one that has it loses nothing.", need, have)
	}
	return a
}

func (s *Store) assessMemory(info serverInfo) Assessment {
	memory := s.memoryIn(info)
	a := Assessment{Subject: "memory", Text: memory.String() + ".", Blocked: memory.isFull()}
	switch {
	case memory.isPast(holdClaimsAt):
		a.Text += " It is full: new jobs are refused, and waiting ones do not start. " + fullRemedy + "."
	case a.Blocked:
		a.Text += fmt.Sprintf(" It is full: new jobs are refused, and past %d%% waiting ones do not start. %s.", holdClaimsAt, fullRemedy)
	case memory.limit > 0:
		a.Text += fmt.Sprintf(" New jobs are refused past %d%%.", refuseAddsAt)
	}
	if info["maxmemory_policy"] != "noeviction" && !s.isEmbedded {
		a.Risky = true
		a.Text += " Make sure that its maxmemory-policy is noeviction before it has a limit."
	}
	return a
}
