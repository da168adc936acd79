package node

import (
	"context"
	"sync"

	"github.com/jobgate/jobgate/compat/cutover"
	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks/legacy"
)

// standIn is the gateway's place in front of an old server. After the start, only
// the watcher of the settings changes it.
type standIn struct {
	storeIdentity string
	front         *cutover.Front // nil without an old server
	greetings     sync.WaitGroup
}

// openCutover runs without a legacy.url too, since an edit may bring one.
func (n *Node) openCutover(ctx context.Context) (err error) {
	if n.cutover.storeIdentity, err = legacy.Of(n.store).Identity(ctx); err != nil {
		return err
	}
	n.gateway.Identify(n.cutover.storeIdentity)
	return n.standBefore(n.config.Legacy)
}

func (n *Node) standBefore(legacy settings.Legacy) error {
	previous := n.cutover.front
	if legacy.URL != "" {
		front, err := cutover.New(legacy, n.store, n.cutover.storeIdentity, n.log, audit.Caller)
		if err != nil {
			return err
		}
		n.gateway.Divert(front)
		n.cutover.front = front
		n.log.Info("standing in front of an old server", "types", legacy.Types, "except", legacy.Except)
	} else if previous != nil {
		n.gateway.Divert(nil)
		n.cutover.front = nil
		n.log.Info("no longer asking the old server")
	}
	if previous != nil {
		previous.Close()
	}
	return nil
}

// greet does not wait, or a silent old server would hold up the edit that moves its types away.
func (s *standIn) greet(ctx context.Context) {
	if front := s.front; front != nil {
		s.greetings.Go(func() { front.Greet(ctx) })
	}
}
