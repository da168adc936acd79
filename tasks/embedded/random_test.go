package embedded_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// In these forms, a lower-case word stands for a random argument of that sort.
var forms = strings.Split(`SET string value;SET string value NX;SET string value XX GET;SET string value KEEPTTL
SET string value PXAT moment;SETNX string value;GETSET string value;GETDEL string;GETEX string PERSIST;APPEND string value
INCR string;DECRBY string small;MGET string string
HSET hash value value;HSET hash value value value value;HSETNX hash value value;HINCRBY hash value small;HDEL hash value value
HMGET hash value value;HLEN hash
SADD set value value;SREM set value value;SISMEMBER set value
ZADD zset score value;ZADD zset score value score value;ZADD zset XX score value;ZADD zset GT CH score value
ZINCRBY zset 0.1 value;ZREM zset value;ZREMRANGEBYSCORE zset -inf score;ZREMRANGEBYRANK zset small small;ZCOUNT zset score score
ZRANGEBYSCORE zset score score;ZRANGEBYSCORE zset -inf score LIMIT 0 small;ZREVRANGEBYSCORE zset +inf score;ZCOUNT zset (0 +inf
ZREVRANGEBYSCORE zset score -inf LIMIT small small;ZRANGEBYSCORE zset -inf +inf LIMIT small small;ZCOUNT zset -inf (0.1
LPUSH list value;LPUSH list value value value;RPUSH list value;RPUSH list value value value;LPOP list;RPOP list
LREM list small value;LINSERT list BEFORE value value;LINSERT list AFTER value value;LTRIM list 1 -2;LTRIM list small small
RPOPLPUSH list list;LMOVE list list end end;LINDEX list 2;LINDEX list -3;LRANGE list small small;LLEN list;LPOS list value
LPOS list value RANK -1;LPOS list value RANK 2
XADD stream id value value;XADD stream MAXLEN 3 id value value value value;XTRIM stream MAXLEN 2;XLEN stream
DEL any any;RENAME any any;RENAMENX any any;PEXPIREAT any moment;PERSIST any;EXISTS any any;TYPE any`, "\n")

type dice struct {
	*rand.Rand
	lastID int
}

func pick[T any](d *dice, from ...T) T { return from[d.IntN(len(from))] }

func (d *dice) command() (args []any) {
	for word := range strings.FieldsSeq(pick(d, strings.Split(pick(d, forms...), ";")...)) {
		args = append(args, d.argument(word))
	}
	return args
}

func (d *dice) argument(word string) any {
	switch word {
	case "string", "hash", "set", "zset", "list", "stream", "any":
		if word == "any" || d.IntN(20) == 0 {
			word = pick(d, "string", "hash", "set", "zset", "list", "stream")
		}
		return word + pick(d, "", "\x00\r\n", strings.Repeat("long", 300))
	case "value":
		if d.IntN(10) == 0 {
			return strings.Repeat("\xff\x00", pick(d, 100, 101, 512, 513, 8000, 20_000))
		}
		return pick(d, "", "a", "b", "7", "\x00\xfe\r\n")
	case "score":
		return pick(d, "0", "-1.5", "0.1", "1798876504123457", "1798876504123458", "4952476504.123", "1e-300", "+inf")
	case "small":
		return d.IntN(9) - 4
	case "moment":
		return pick(d, int64(1000), 4_000_000_000_000+d.Int64N(1000), 4_100_000_000_000)
	case "end":
		return pick(d, "LEFT", "right")
	case "id":
		d.lastID += pick(d, 0, 1, 7, 90)
		return fmt.Sprint(d.lastID, "-", d.IntN(12)+1)
	}
	return word
}

// play sends the same random commands to each client, and returns their replies.
func (d *dice) play(t *testing.T, clients ...client) (replies [][]string) {
	commands := make([][]any, 1+d.IntN(60))
	for i := range commands {
		commands[i] = d.command()
	}
	for _, c := range clients {
		sent, _ := c.Pipelined(t.Context(), func(pipe redis.Pipeliner) error {
			for _, command := range commands {
				pipe.Do(t.Context(), command...)
			}
			return nil
		})
		var texts []string
		for _, command := range sent {
			reply, err := command.(*redis.Cmd).Result()
			if text, ok := reply.(string); ok && command.Name() == "zincrby" {
				reply, _ = strconv.ParseFloat(text, 64)
			}
			texts = append(texts, fmt.Sprintf("%.20q gave %#v, error %t", command.Args(), reply, err != nil))
		}
		replies = append(replies, texts)
	}
	return replies
}

func eachSeed(t *testing.T, test func(*testing.T, *dice)) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, &dice{Rand: rand.New(rand.NewPCG(seed, 0))}) })
	}
}

func TestRandomStateIsTheSameAfterReopening(t *testing.T) {
	eachSeed(t, func(t *testing.T, d *dice) {
		dir := t.TempDir()
		store := open(t, dir)
		c := connect(t, store.URL())
		for range 15 {
			for range 4 {
				d.play(t, c)
			}
			before := c.dump()
			require.NotEmpty(t, before)
			require.NoError(t, store.Close())
			store = open(t, dir)
			c = connect(t, store.URL())
			require.Equal(t, before, c.dump())
		}
	})
}

func TestRandomCommandsAnswerAsInRedis(t *testing.T) {
	eachSeed(t, func(t *testing.T, d *dice) {
		theirs, ours := connect(t, testbed.StartRedis(t).URL), connect(t, open(t, t.TempDir()).URL())
		for range 100 {
			replies := d.play(t, theirs, ours)
			for i := range replies[0] {
				require.Equal(t, replies[0][i], replies[1][i])
			}
		}
		require.Equal(t, theirs.dump(), ours.dump())
	})
}
