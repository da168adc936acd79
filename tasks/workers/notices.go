package workers

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/internal/conn"
)

var cancelScript = conn.NewScript(scripts, "cancel", conn.Durable)

const (
	noticeChannel      = "jobgate:notices"
	asynqCancelChannel = "asynq:cancel"
)

// Listener hears of changes sooner than a renewal or a heartbeat would. Notices
// can be lost, so they only say to look now. The functions must not block.
type Listener struct {
	// Run names a run whose job was aborted, reset or deleted.
	Run func(token string)
	// Controls says that the worker settings or a machine's pause have changed.
	Controls func()
	// Connected says that notices flow, at first or again, and that some may have been missed.
	Connected func()
}

// AbortCancelled does only what Listen does besides passing on notices.
func (s *Store) AbortCancelled(ctx context.Context) {
	s.Listen(ctx, Listener{Run: func(string) {}, Controls: func() {}, Connected: func() {}})
}

// Listen passes notices to a listener until ctx ends. It also aborts the running
// jobs that an Asynq tool cancels.
func (s *Store) Listen(ctx context.Context, listener Listener) {
	subscription := s.conn.Redis.Subscribe(ctx, noticeChannel, asynqCancelChannel)
	messages := subscription.ChannelWithSubscriptions(redis.WithChannelHealthCheckInterval(conn.BlockFor))
	defer context.AfterFunc(ctx, func() { subscription.Close() })()
	for received := range messages {
		switch m := received.(type) {
		case *redis.Subscription:
			if m.Channel == noticeChannel {
				listener.Connected()
			}
		case *redis.Message:
			if m.Channel == asynqCancelChannel {
				// Every listener tries, and a cancel that fails shows as a job that runs on.
				_, _ = s.conn.Run(ctx, cancelScript, "id", m.Payload)
			} else if token, ok := strings.CutPrefix(m.Payload, "run "); ok {
				listener.Run(token)
			} else {
				listener.Controls()
			}
		}
	}
}
