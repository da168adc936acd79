// Package admintoken keeps the admin token the same on all gateways of a store,
// and in a private file where the commands on each gateway's machine find it.
package admintoken

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
	"github.com/jobgate/jobgate/tasks/embedded/private"
	"github.com/jobgate/jobgate/text"
)

// checkEvery bounds how long gateways differ after a change, or after the store lost its data.
const checkEvery = 5 * time.Second

// Keeper holds a gateway's admin token.
type Keeper struct {
	config  *settings.Config
	store   *tasks.Store
	log     *slog.Logger
	current atomic.Pointer[string]
	saved   atomic.Bool
}

// Open takes the configured token, which then replaces the store's. Without one it
// takes the store's, which the first gateway makes.
func Open(ctx context.Context, config *settings.Config, store *tasks.Store, log *slog.Logger) (*Keeper, error) {
	configured := config.Gateway.AdminToken
	token, err := admin.Of(store).ShareAdminToken(ctx, cmp.Or(configured, rand.Text()), configured != "")
	if err != nil {
		return nil, fmt.Errorf("admin token: %w", err)
	}
	k := &Keeper{config: config, store: store, log: log}
	k.use(token)
	return k, nil
}

// Current returns the token.
func (k *Keeper) Current() string { return *k.current.Load() }

// Whereabouts says where an operator finds the token.
func (k *Keeper) Whereabouts() string {
	switch {
	case k.saved.Load():
		return File(k.config)
	case k.config.Gateway.AdminToken != "":
		return "the setting gateway.admin_token"
	}
	return "the Redis key jobgate:admin-token"
}

// Run follows the store until ctx ends. It outlasts outages.
func (k *Keeper) Run(ctx context.Context) error {
	for backoff.Sleep(ctx, checkEvery) {
		k.follow(ctx)
	}
	return nil
}

// follow gives the token back to a store that lost it, and takes one that another gateway set.
func (k *Keeper) follow(ctx context.Context) {
	shared, err := admin.Of(k.store).ShareAdminToken(ctx, k.Current(), false)
	if err == nil && shared != k.Current() && k.config.Gateway.AdminToken == "" {
		k.use(shared)
		k.log.Info("the admin token has changed", "token_in", k.Whereabouts())
	}
}

func (k *Keeper) use(token string) {
	k.current.Store(&token)
	err := os.MkdirAll(k.config.DataDir, 0o700)
	if err == nil {
		err = private.WriteLine(File(k.config), token)
	}
	k.saved.Store(err == nil)
	if err != nil {
		k.log.Info("the admin token is not saved in data_dir", "error", err)
	}
}

// File is where a gateway saves the token.
func File(config *settings.Config) string { return filepath.Join(config.DataDir, "admin-token") }

// Local returns the token of the settings, or else that in the file.
func Local(config *settings.Config) (string, error) {
	if config.Gateway.AdminToken != "" {
		return config.Gateway.AdminToken, nil
	}
	content, err := os.ReadFile(File(config))
	token, textErr := text.Decode(string(content), "")
	if token, err = strings.TrimSpace(token), cmp.Or(err, textErr); err == nil && token == "" {
		err = fmt.Errorf("%s is empty", File(config))
	}
	return token, err
}

// Shared returns the store's token. Only a gateway makes one.
func Shared(ctx context.Context, store *tasks.Store) (string, error) {
	token, err := admin.Of(store).ShareAdminToken(ctx, "", false)
	if err == nil && token == "" {
		err = errors.New("no gateway has started on this store yet")
	}
	return token, err
}
