package conn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/internal/resp"
)

// checkServer refuses a server that jobgate cannot use, or that could drop its data.
func (c *Conn) checkServer(ctx context.Context) (Info, error) {
	if err := c.checkProtocol(ctx); err != nil {
		return nil, err
	}
	info, err := c.Info(ctx, "default")
	switch {
	case redis.IsPermissionError(err):
		return nil, errors.New("this user may not run INFO, by which jobgate learns whether Redis is full or evicts keys: add +info to its ACL")
	case err != nil:
		return nil, err
	case info["role"] == "slave" && c.sentinel:
		return nil, Unavailable(errors.New("the primary that Sentinel names has just become a replica"))
	case info["role"] == "slave":
		return nil, fmt.Errorf("this is a replica of %s, and jobgate must write: put the primary in the URL",
			net.JoinHostPort(info["master_host"], info["master_port"]))
	}
	return info, info.checkEviction()
}

var tooOld = regexp.MustCompile(`^([1-5]|6\.0)\.`)

func (c *Conn) checkProtocol(ctx context.Context) error {
	hello, err := c.Redis.Do(ctx, "HELLO", 2).Result()
	if hasCode(err, permanentCode) {
		// Before 6.0 there is no HELLO.
		info, _ := c.Info(ctx, "server")
		hello = []any{"version", info["redis_version"]}
	}
	for name, value := range resp.Pairs(hello) {
		switch {
		case name == "mode" && value == "cluster":
			return errors.New("this is a Redis Cluster, which jobgate cannot use: a job and its indexes change in one script, " +
				"so they need one primary, alone or under Sentinel")
		case name == "mode" && value == "sentinel":
			return errors.New("this is a Sentinel: add ?master_name=NAME to the URL")
		case name == "version" && tooOld.MatchString(value):
			return fmt.Errorf("jobgate needs Redis 6.2 or later, and this is %s", value)
		}
	}
	return StoreError(err)
}

// Info is a reply to INFO, which hosted services answer even where they deny CONFIG.
type Info map[string]string

// Info reads a section of INFO.
func (c *Conn) Info(ctx context.Context, section string) (Info, error) {
	text, err := c.Redis.Info(ctx, section).Result()
	info := Info{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			info[name] = value
		}
	}
	return info, StoreError(err)
}

func (i Info) checkEviction() error {
	policy, victims := i["maxmemory_policy"], "jobs"
	// Some services have a limit that they do not show, so only a plain 0 means none.
	if policy == "" || policy == "noeviction" || i["maxmemory"] == "0" {
		return nil
	}
	if strings.HasPrefix(policy, "volatile-") {
		victims = "the keys with a time limit that keep a job from being added twice"
	}
	return fmt.Errorf("its maxmemory-policy is %s, so Redis would drop %s when it is full: set maxmemory-policy to noeviction", policy, victims)
}

// Memory returns the bytes that count toward the limit, the limit (0 if none is known) and its name.
func (i Info) Memory() (used, limit int64, source string) {
	used = resp.ParseInt(i["used_memory"]) - resp.ParseInt(i["mem_not_counted_for_evict"])
	if limit = resp.ParseInt(i["maxmemory"]); limit > 0 {
		return used, limit, "maxmemory"
	}
	return used, resp.ParseInt(i["total_system_memory"]), "its machine's memory"
}
