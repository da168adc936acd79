package tasks

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/jobgate/jobgate/tasks/lua"
)

// TickOnce does one round of upkeep, from a caller that will not be back for long.
func TickOnce(ctx context.Context, s *Store) error {
	upkeep := NewUpkeep(s, 0, slog.Default())
	upkeep.interval = time.Minute
	_, _, err := upkeep.tick(ctx)
	return err
}

// DateInLua returns the day that the scripts' counters use at a given time.
func DateInLua(ctx context.Context, s *Store, at time.Time) (string, error) {
	source := strings.Replace(lua.Link("--include counters\nreturn today()").Text, "redis.call('TIME')", "{ ARGV[1], 0 }", 1)
	return s.redis.Eval(ctx, source, nil, at.Unix()).Text()
}
