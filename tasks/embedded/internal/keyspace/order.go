package keyspace

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// miniredis sorts a whole set for each range. Searches and client lists read
// ranges by score, so a set that has been read that way is kept in order here.

type scored struct {
	score  float64
	member string
}

func (a scored) compare(b scored) int {
	return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.member, b.member))
}

func (k *Keyspace) ordered(set *key) []scored {
	if set.order == nil {
		scores, _ := k.db.SortedSet(set.name)
		for member, score := range scores {
			set.order = append(set.order, scored{score, member})
		}
		slices.SortFunc(set.order, scored.compare)
	}
	return set.order
}

// reordering keeps a set's order through a write to some of its members.
func reordering(members func(afterKey []string) []string) handler {
	write := mirrored(kindSorted, members)
	return func(k *Keyspace, c call) {
		set := k.keys[c.args[0]]
		if set == nil || set.order == nil {
			write(k, c)
			return
		}
		k.eachPlace(set, members(c.args[1:]), func(_ scored, place int, present bool) {
			if present {
				set.order = slices.Delete(set.order, place, place+1)
			}
		})
		write(k, c)
		k.eachPlace(set, members(c.args[1:]), func(entry scored, place int, present bool) {
			if !present {
				set.order = slices.Insert(set.order, place, entry)
			}
		})
	}
}

// eachPlace finds where in the order those of the members belong that the set has.
func (k *Keyspace) eachPlace(set *key, members []string, visit func(entry scored, place int, present bool)) {
	scores, _ := k.db.SortedSet(set.name)
	for _, member := range members {
		if score, ok := scores[member]; ok {
			entry := scored{score, member}
			place, present := slices.BinarySearchFunc(set.order, entry, scored.compare)
			visit(entry, place, present)
		}
	}
}

// rangeByScore answers ZCOUNT, ZRANGEBYSCORE and ZREVRANGEBYSCORE. It leaves
// mistakes, empty sets and RESP3 to miniredis.
func (k *Keyspace) rangeByScore(c call) {
	set, backward := k.keys[c.args[0]], c.name == "ZREVRANGEBYSCORE"
	low, high := c.args[1], c.args[2]
	if backward {
		low, high = high, low
	}
	options, ok := readRangeOptions(c.args[3:])
	if !ok || set == nil || set.kind != kindSorted || c.Resp3 || c.name == "ZCOUNT" && len(c.args) > 3 {
		k.pass(c)
		return
	}
	order := k.ordered(set)
	from, lowOK := firstPast(order, low, false)
	to, highOK := firstPast(order, high, true)
	switch to = max(from, to); {
	case !lowOK || !highOK:
		k.pass(c)
	case c.name == "ZCOUNT":
		c.WriteInt(to - from)
	default:
		options.write(c, order[from:to], backward)
	}
}

// firstPast returns the place at which a range starts or, for its upper bound, ends.
func firstPast(order []scored, bound string, upper bool) (place int, ok bool) {
	number, exclusive := strings.CutPrefix(bound, "(")
	limit, err := strconv.ParseFloat(number, 64)
	return sort.Search(len(order), func(i int) bool {
		return order[i].score > limit || order[i].score == limit && exclusive == upper
	}), err == nil && !math.IsNaN(limit)
}

type rangeOptions struct {
	withScores bool
	skip, most int
}

// readRangeOptions knows WITHSCORES, and a LIMIT without negative numbers.
func readRangeOptions(words []string) (options rangeOptions, ok bool) {
	options.most = math.MaxInt
	if options.withScores = len(words) > 0 && strings.EqualFold(words[0], "WITHSCORES"); options.withScores {
		words = words[1:]
	}
	if len(words) == 3 && strings.EqualFold(words[0], "LIMIT") {
		skip, badSkip := strconv.Atoi(words[1])
		most, badMost := strconv.Atoi(words[2])
		options.skip, options.most = skip, most
		return options, cmp.Or(badSkip, badMost) == nil && min(skip, most) >= 0
	}
	return options, len(words) == 0
}

func (o rangeOptions) write(c call, entries []scored, backward bool) {
	count := min(max(len(entries)-o.skip, 0), o.most)
	if o.withScores {
		c.WriteLen(2 * count)
	} else {
		c.WriteLen(count)
	}
	for i := range count {
		if i += o.skip; backward {
			i = len(entries) - 1 - i
		}
		c.WriteBulk(entries[i].member)
		if o.withScores {
			c.WriteFloat(entries[i].score)
		}
	}
}
