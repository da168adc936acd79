package check

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/node"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/embedded"
	"github.com/jobgate/jobgate/tasks/workers"
	"github.com/jobgate/jobgate/workerd/remote"
)

const storeTimeout = 10 * time.Second

// checkStore returns what the store would tell the machine, which is nothing if it cannot be asked.
func (r *Report) checkStore(ctx context.Context, config *settings.Config) (controls workers.HeartbeatReply) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var assessments []admin.Assessment
	verdict := "Redis answers."
	// Redis settings that contradict each other are an error even where there is no store to ask.
	_, err := config.Redis.Options()
	switch {
	case err != nil:
	case config.Workerd.GatewayURL != "":
		verdict = "The gateway of workerd.gateway_url lets this machine in, and reaches its store."
		controls, err = askGateway(ctx, config)
	default:
		if controls, assessments, err = askStore(ctx, config); errors.Is(err, embedded.ErrNotRunning) {
			verdict, err = "Embedded, and not running. `jobgate serve` keeps it in "+config.DataDir, nil
		} else if config.Redis.URL == "" {
			verdict = "The embedded store answers."
		}
	}
	if err != nil {
		r.add(Error, "store", "%v", err)
		return workers.HeartbeatReply{}
	}
	r.add(Fine, "store", "%s", verdict)
	for _, a := range assessments {
		level := Fine
		if a.Blocked {
			level = Error
		} else if a.Risky {
			level = Warning
		}
		r.add(level, "store "+a.Subject, "%s", a.Text)
	}
	return controls
}

func askStore(ctx context.Context, config *settings.Config) (controls workers.HeartbeatReply, _ []admin.Assessment, err error) {
	store, err := node.OpenStore(ctx, config, tasks.Inspect)
	if err != nil {
		return controls, nil, err
	}
	defer store.Close()
	if err := store.Ping(ctx); err != nil {
		return controls, nil, err
	}
	if controls, err = workers.Of(store).MachineControls(ctx, config.Workerd.Name); err != nil {
		return controls, nil, err
	}
	assessments, err := admin.Of(store).Assess(ctx)
	return controls, assessments, err
}

func askGateway(ctx context.Context, config *settings.Config) (workers.HeartbeatReply, error) {
	store, err := remote.New(config.Workerd.GatewayURL, config.Limits.Limits)
	if err != nil {
		return workers.HeartbeatReply{}, err
	}
	defer store.Close()
	if err := store.Ping(ctx); err != nil {
		return workers.HeartbeatReply{}, err
	}
	// A heartbeat that lasts no time lists no daemon.
	return store.Heartbeat(ctx, workers.Worker{ID: rand.Text(), Name: config.Workerd.Name}, 0, "")
}
