package remote

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/wsdl"
)

// Heartbeat is workers.Store.Heartbeat.
func (s *Store) Heartbeat(ctx context.Context, state workers.Worker, lasts time.Duration, settingsVersion string) (workers.HeartbeatReply, error) {
	daemon, err := json.Marshal(state)
	if err != nil {
		return workers.HeartbeatReply{}, err
	}
	result, err := s.call(ctx, "SendHeartbeat", wsdl.String("Daemon", string(daemon)),
		wsdl.Int("LastsSeconds", int64(lasts/time.Second)), wsdl.String("SettingsVersion", settingsVersion))
	return workers.HeartbeatReply{
		Paused:          result.Get("IsPaused").Bool(),
		SettingsVersion: result.Get("SettingsVersion").Text(),
		Settings:        []byte(result.Get("Settings").Text()),
	}, err
}

// NameTypes is workers.Store.NameTypes.
func (s *Store) NameTypes(ctx context.Context, jobTypes []string) error {
	_, err := s.call(ctx, "NameJobTypes", wsdl.Strings("JobTypes", jobTypes))
	return err
}
