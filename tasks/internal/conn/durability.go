package conn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks/internal/resp"
)

// The commands come first, since a Redis that is restarted with appendonly yes ignores its snapshot.
var errNotDurable = errors.New("this Redis has neither an append-only file nor a replica, so a crash would lose jobs: " +
	"run `redis-cli CONFIG SET appendonly yes` and then put `appendonly yes` in redis.conf, or turn on either at your hosted service. " +
	"For a trial, set redis.accept_data_loss to true")

// checkDurability goes by INFO, since hosted services deny CONFIG. It passes a server that does not say.
func (c *Conn) checkDurability(info Info) error {
	// A failover, or a replica's restart, must not keep jobgate from starting. Redis keeps its
	// backlog for an hour after its last replica has left. A backup by SYNC leaves one too.
	wasPromoted := resp.ParseInt(info["second_repl_offset"]) > 0
	awaitsReplica := c.replicas.need > 0 || info["repl_backlog_active"] == "1" && (c.sentinel || wasPromoted)
	if info["aof_enabled"] != "0" || resp.ParseInt(info["connected_slaves"]) > 0 || awaitsReplica || c.acceptDataLoss {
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
func (c *Conn) Assess(ctx context.Context) ([]Assessment, error) {
	info, err := c.Info(ctx, "default")
	if err != nil {
		return nil, err
	} else if c.isEmbedded {
		return []Assessment{c.assessMemory(info)}, nil
	}
	// Whatever the server keeps to itself is reported as unknown.
	config := map[string]string{}
	for _, pattern := range []string{"*appendfsync*", "save"} {
		maps.Copy(config, c.Redis.ConfigGet(ctx, pattern).Val())
	}
	all := []Assessment{assessCrash(info, config)}
	if err := c.checkDurability(info); err != nil {
		all[0] = Assessment{Subject: "crash", Text: "jobgate will not start, since " + err.Error() + ".", Risky: true, Blocked: true}
	}
	if need := c.replicas.need; need > 0 || c.sentinel || resp.ParseInt(info["connected_slaves"]) > 0 {
		all = append(all, assessFailover(info, need))
	}
	return append(all, c.assessMemory(info)), nil
}

func assessCrash(info Info, config map[string]string) Assessment {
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
		if resp.ParseInt(rule[len(rule)-1]) <= 1 {
			waits = append(waits, resp.ParseInt(rule[0]))
		}
	}
	if len(waits) == 0 {
		return "any length of time"
	}
	return (time.Duration(slices.Min(waits)) * time.Second).String()
}

func assessFailover(info Info, need int) Assessment {
	a, have := Assessment{Subject: "failover"}, int(resp.ParseInt(info["connected_slaves"]))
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

func (c *Conn) assessMemory(info Info) Assessment {
	memory := c.memoryIn(info)
	a := Assessment{Subject: "memory", Text: memory.String() + ".", Blocked: memory.isFull()}
	switch {
	case memory.IsPast(StopClaimsAt):
		a.Text += " It is full: new jobs are refused, and waiting ones do not start. " + FullRemedy + "."
	case a.Blocked:
		a.Text += fmt.Sprintf(" It is full: new jobs are refused, and past %d%% waiting ones do not start. %s.", StopClaimsAt, FullRemedy)
	case memory.limit > 0:
		a.Text += fmt.Sprintf(" New jobs are refused past %d%%.", refuseAddsAt)
	}
	if info["maxmemory_policy"] != "noeviction" && !c.isEmbedded {
		a.Risky = true
		a.Text += " Make sure that its maxmemory-policy is noeviction before it has a limit."
	}
	return a
}
