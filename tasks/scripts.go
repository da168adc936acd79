package tasks

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/jobgate/jobgate/tasks/lua"
)

// A script counts as a change, which waits for replicas and may run in a full Redis,
// unless it is named here.
var (
	// passingScripts read, or write what a failover may lose: it is soon written again.
	passingScripts = strings.Fields(`
		get client_jobs search place history run_text parts queues throughput workers orders listed_ids run_of check_runs
		schedule_list schedule_history dump_page dump_locate dump_controls count_plain find_plain
		renew heartbeat tick sweep tend_parts adopt name_types open settings admin_token
		schedule_vouch schedule_define schedule_rewind retention_turn folder_keep identity unlock_ids`)
	// addingScripts bring new work, which a full Redis must refuse.
	addingScripts = strings.Fields(`add add_parts restore schedule_fire schedule_run folder_reserve folder_add`)
)

// absentKey never exists, so deleting it is a write that changes nothing.
const absentKey = "jobgate:nothing"

// pastLimit lets a script run although Redis is past maxmemory, where only a script's
// first write can be refused, and a deletion never is.
const pastLimit = "redis.call('DEL', '" + absentKey + "') "

// script is a file in lua/, put together when it is first run.
type script struct {
	name            string
	passing, adding bool
	linked          func() lua.Linked
	usual, whenFull func() *redis.Script
}

func newScript(name string) script {
	linked := sync.OnceValue(func() lua.Linked { return lua.Script(name) })
	behind := func(prelude string) func() *redis.Script {
		return sync.OnceValue(func() *redis.Script {
			return redis.NewScript(prelude + linked().Text)
		})
	}
	return script{
		name: name, passing: slices.Contains(passingScripts, name), adding: slices.Contains(addingScripts, name),
		linked: linked, usual: behind(""), whenFull: behind(pastLimit),
	}
}

// run takes names and values in turn, as the script's legend lists them.
func (s *Store) run(ctx context.Context, lua script, named ...any) (any, error) {
	args, err := lua.linked().Bind(named...)
	if err != nil {
		return nil, fmt.Errorf("%s.lua: %w", lua.name, err)
	}
	reply, err := s.send(ctx, lua, lua.usual(), args)
	if outOfMemory(err) {
		if lua.adding {
			return nil, full("it is past its limit (maxmemory)", 0)
		}
		reply, err = s.send(ctx, lua, lua.whenFull(), args)
	}
	return reply, storeError(err)
}

func (s *Store) send(ctx context.Context, lua script, text *redis.Script, args []any) (any, error) {
	if s.replicas.need == 0 || lua.passing {
		return text.Run(ctx, s.redis, nil, args...).Result()
	}
	return s.runConfirmed(ctx, lua, text, args)
}

// runOnce runs a script that wraps its work in once().
func (s *Store) runOnce(ctx context.Context, lua script, args ...any) (any, error) {
	lane := s.lanes.take()
	defer s.lanes.put(lane)
	return s.run(ctx, lua, append([]any{"stream", lane.name, "sequence", lane.turn}, args...)...)
}

// A lane carries one call at a time; see lua/lib/once.lua.
type lane struct {
	name string
	turn int64
}

type lanes struct {
	mu   sync.Mutex
	free []lane
}

func (l *lanes) take() lane {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.free) == 0 {
		return lane{name: rand.Text(), turn: 1}
	}
	last := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	last.turn++
	return last
}

func (l *lanes) put(used lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, used)
}

// The functions below read script replies. A part that is absent reads as zero.

func list(reply any) []any {
	items, _ := reply.([]any)
	return items
}

func item(reply any, index int) any {
	if items := list(reply); index < len(items) {
		return items[index]
	}
	return nil
}

func textAt(reply any, index int) string {
	text, _ := item(reply, index).(string)
	return text
}

func numberAt(reply any, index int) int64 {
	n, _ := item(reply, index).(int64)
	return n
}

func texts(reply any) []string {
	all := make([]string, len(list(reply)))
	for i := range all {
		all[i] = textAt(reply, i)
	}
	return all
}

func pairs(reply any) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i := 0; i+1 < len(list(reply)) && yield(textAt(reply, i), textAt(reply, i+1)); {
			i += 2
		}
	}
}
