package keyspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type handler func(*Keyspace, call)

type command struct {
	minArgs int
	run     handler // nil for what miniredis answers alone
	adds    bool    // it can add data, so a full store refuses it
}

var errFull = errors.New("OOM command not allowed while the embedded store is full")

// commands is all that the store accepts. A write belongs here only with a
// handler that records its effects.
var commands = map[string]command{}

func init() {
	accept := func(names string, minArgs int, run handler) {
		for name := range strings.FieldsSeq(names) {
			commands[name] = command{minArgs: minArgs, run: run}
		}
	}
	writes := func(adds bool) func(string, int, handler) {
		return func(names string, minArgs int, run handler) {
			for name := range strings.FieldsSeq(names) {
				commands[name] = command{minArgs, func(k *Keyspace, c call) {
					if k.beginWrite(c) {
						run(k, c)
					}
				}, adds}
			}
		}
	}
	acceptWrite, acceptAdd := writes(false), writes(true)

	accept("PING TIME DBSIZE", 0, nil)
	accept("ECHO HELLO CLIENT SCRIPT EXISTS TYPE KEYS SCAN", 1, nil)
	accept("EVAL EVALSHA EVAL_RO EVALSHA_RO", 2, nil)
	accept("SELECT", 1, (*Keyspace).selectDatabase)
	accept("PUBLISH", 2, func(k *Keyspace, c call) { c.WriteInt(k.publish(c.args[0], c.args[1])) })
	accept("MEMORY", 2, (*Keyspace).memoryUsage)
	accept("TTL PTTL EXPIRETIME PEXPIRETIME", 1, (*Keyspace).readTTL)
	accept("HSCAN ZSCAN", 2, (*Keyspace).scan)
	acceptWrite("DEL UNLINK", 1, (*Keyspace).del)
	acceptWrite("RENAME RENAMENX", 2, (*Keyspace).rename)
	acceptWrite("EXPIRE PEXPIRE EXPIREAT PEXPIREAT PERSIST", 1, mirrored("", nil))

	accept("GET MGET STRLEN GETRANGE", 1, nil)
	acceptWrite("GETDEL GETEX", 1, mirrored(kindString, theValue))
	acceptAdd("INCR DECR", 1, mirrored(kindString, theValue))
	acceptAdd("SET SETNX SETEX PSETEX GETSET INCRBY DECRBY APPEND", 2, mirrored(kindString, theValue))

	accept("HGET HMGET HGETALL HEXISTS HKEYS HVALS HLEN HSTRLEN", 1, nil)
	acceptAdd("HSET HMSET HSETNX HINCRBY", 3, mirrored(kindHash, everyOther))
	acceptWrite("HDEL", 2, mirrored(kindHash, all))

	accept("SMEMBERS SISMEMBER SMISMEMBER SCARD SSCAN", 1, nil)
	acceptAdd("SADD", 2, mirrored(kindSet, all))
	acceptWrite("SREM", 2, mirrored(kindSet, all))

	accept("ZCARD ZSCORE ZMSCORE ZRANK ZREVRANK ZRANGE ZREVRANGE", 1, nil)
	accept("ZCOUNT ZRANGEBYSCORE ZREVRANGEBYSCORE", 3, (*Keyspace).rangeByScore)
	acceptAdd("ZADD ZINCRBY", 3, reordering(afterScores))
	acceptWrite("ZREM", 2, reordering(all))
	accept("ZREMRANGEBYSCORE", 3, removeRange("ZRANGEBYSCORE"))
	accept("ZREMRANGEBYRANK", 3, removeRange("ZRANGE"))

	accept("LLEN", 1, onList((*Keyspace).llen))
	accept("LINDEX", 2, onList((*Keyspace).lindex))
	accept("LRANGE", 3, onList((*Keyspace).lrange))
	accept("LPOS", 2, onList((*Keyspace).lpos))
	acceptAdd("LPUSH RPUSH", 2, onList((*Keyspace).push))
	acceptWrite("LPOP RPOP", 1, onList((*Keyspace).pop))
	acceptWrite("LREM", 3, onList((*Keyspace).lrem))
	acceptWrite("LTRIM", 3, onList((*Keyspace).ltrim))
	acceptAdd("LINSERT", 4, onList((*Keyspace).linsert))
	accept("RPOPLPUSH", 2, onList((*Keyspace).rpoplpush))
	accept("LMOVE", 4, onList((*Keyspace).lmove))
	accept("BLMOVE", 5, onList((*Keyspace).blmove))

	accept("XLEN XRANGE XREVRANGE", 1, nil)
	accept("XREAD", 3, (*Keyspace).xread)
	acceptAdd("XADD", 4, (*Keyspace).writeStream)
	acceptWrite("XTRIM", 3, (*Keyspace).writeStream)
}

// Check returns the Redis error for a command that Do would not try.
func Check(name string, argCount int) error {
	known, ok := commands[name]
	switch {
	case !ok:
		return unsupported(name)
	case argCount < known.minArgs:
		return fmt.Errorf("ERR wrong number of arguments for '%s' command", strings.ToLower(name))
	}
	return nil
}

// CheckSpace refuses as a whole a transaction of which a full store would refuse a part.
func (k *Keyspace) CheckSpace(transaction [][]string) error {
	if k.isFull && slices.ContainsFunc(transaction, func(c []string) bool { return commands[c[0]].adds }) {
		return errFull
	}
	return nil
}

// MayWait reports whether a command can have a Wait in its Outcome.
func MayWait(name string) bool { return name == "BLMOVE" || name == "XREAD" }

func unsupported(what string) error {
	return fmt.Errorf("ERR the embedded store does not support %.80s", what)
}

// mirrored lets miniredis run a write, and then records the members that it
// may have changed. Reading them back spares knowing each command's options.
func mirrored(kind string, members func(afterKey []string) []string) handler {
	return func(k *Keyspace, c call) {
		name := c.args[0]
		k.beforeWrite(name)
		k.pass(c)
		if key := k.afterWrite(name); key != nil && key.kind == kind {
			for _, member := range members(c.args[1:]) {
				value, ok := k.memberValue(key, member)
				k.recordMember(key, member, value, ok)
			}
		}
	}
}

// A string is recorded as one member without a name.
func theValue([]string) []string { return []string{""} }

func all(args []string) []string { return args }

func everyOther(args []string) (members []string) {
	for pair := range slices.Chunk(args, 2) {
		members = append(members, pair[0])
	}
	return members
}

// afterScores counts from the end, where no options are. To take one for a member does no harm.
func afterScores(args []string) []string { return everyOther(args[1-len(args)%2:]) }

// removeRange turns a removal by range into one by name.
func removeRange(read string) handler {
	return func(k *Keyspace, c call) {
		if len(c.args) > 3 {
			c.WriteError(errSyntax.Error())
			return
		}
		reply, err := k.ask(read, c.args...)
		members, _ := reply.([]any)
		switch {
		case err != nil:
			c.WriteError(err.Error())
		case len(members) == 0:
			c.WriteInt(0)
		default:
			removal := call{c.Peer, "ZREM", []string{c.args[0]}}
			for _, member := range members {
				removal.args = append(removal.args, member.(string))
			}
			commands["ZREM"].run(k, removal)
		}
	}
}

func (k *Keyspace) del(c call) {
	k.pass(c)
	for _, name := range c.args {
		if k.keys[name] != nil {
			k.remove(name)
		}
	}
}

func (k *Keyspace) selectDatabase(c call) {
	if c.args[0] == "0" {
		c.WriteOK()
	} else {
		c.WriteError(unsupported("databases other than 0").Error())
	}
}

func (k *Keyspace) memoryUsage(c call) {
	if key := k.keys[c.args[1]]; key != nil && key.list != nil && strings.EqualFold(c.args[0], "USAGE") {
		c.WriteInt(key.list.size())
	} else {
		k.pass(c)
	}
}
