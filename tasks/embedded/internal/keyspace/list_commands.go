package keyspace

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2"
)

var (
	errSyntax  = errors.New("ERR syntax error")
	errTimeout = errors.New("ERR timeout is not a float or out of range")
)

// onList gives a command the list at its first key, or nil if there is none.
// The command writes its reply or returns a Redis error.
func onList(run func(*Keyspace, call, *list) error) handler {
	return func(k *Keyspace, c call) {
		l, err := k.listAt(c.args[0])
		if err == nil {
			err = run(k, c, l)
		}
		if err != nil {
			c.WriteError(err.Error())
		}
	}
}

func (k *Keyspace) listAt(name string) (*list, error) {
	switch key := k.keys[name]; {
	case key == nil:
		return nil, nil
	case key.kind != kindList:
		return nil, miniredis.ErrWrongType
	default:
		return key.list, nil
	}
}

func integer(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, miniredis.ErrIntValueError
	}
	return n, nil
}

// span reads Redis's start and stop as the indexes from first up to but not including end.
func span(args []string, length int) (first, end int, err error) {
	if first, err = integer(args[0]); err != nil {
		return 0, 0, err
	}
	last, err := integer(args[1])
	if first < 0 {
		first += length
	}
	if last < 0 {
		last += length
	}
	first = min(max(first, 0), length)
	return first, max(min(last, length-1)+1, first), err
}

// find returns the indexes of a value in the order met, at most the given number if that is not 0.
func (l *list) find(value string, fromRight bool, most int) (found []int) {
	for i := range l.len() {
		if fromRight {
			i = l.len() - 1 - i
		}
		if l.at(i) == value {
			if found = append(found, i); len(found) == most {
				break
			}
		}
	}
	return found
}

func (k *Keyspace) llen(c call, l *list) error {
	c.WriteInt(l.len())
	return nil
}

func (k *Keyspace) lindex(c call, l *list) error {
	index, err := integer(c.args[1])
	if index < 0 {
		index += l.len()
	}
	switch {
	case err != nil:
		return err
	case index < 0 || index >= l.len():
		c.WriteNull()
	default:
		c.WriteBulk(l.at(index))
	}
	return nil
}

func (k *Keyspace) lrange(c call, l *list) error {
	first, end, err := span(c.args[1:], l.len())
	if err != nil {
		return err
	}
	c.WriteLen(end - first)
	for i := first; i < end; i++ {
		c.WriteBulk(l.at(i))
	}
	return nil
}

func (k *Keyspace) lpos(c call, l *list) (err error) {
	rank := 1
	if options := c.args[2:]; len(options) == 2 && strings.EqualFold(options[0], "RANK") {
		if rank, err = integer(options[1]); err != nil || rank == 0 || rank == math.MinInt {
			return miniredis.ErrIntValueError
		}
	} else if len(options) > 0 {
		return unsupported("LPOS with options other than RANK")
	}
	nth := max(rank, -rank)
	if found := l.find(c.args[1], rank < 0, nth); len(found) == nth {
		c.WriteInt(found[nth-1])
	} else {
		c.WriteNull()
	}
	return nil
}

func (k *Keyspace) push(c call, _ *list) error {
	for _, value := range c.args[1:] {
		k.pushItem(c.args[0], c.name == "LPUSH", value)
	}
	c.WriteInt(k.keys[c.args[0]].list.len())
	return nil
}

func (k *Keyspace) pushItem(name string, left bool, value string) {
	index := 0
	if l, _ := k.listAt(name); !left {
		index = l.len()
	}
	k.insertItem(name, index, value)
}

// end returns the index of the first or the last item.
func (l *list) end(left bool) int {
	if left {
		return 0
	}
	return l.len() - 1
}

func (k *Keyspace) pop(c call, l *list) error {
	switch {
	case len(c.args) > 1:
		return unsupported(c.name + " with a count")
	case l == nil:
		c.WriteNull()
	default:
		index := l.end(c.name == "LPOP")
		c.WriteBulk(l.at(index))
		k.removeItem(c.args[0], index)
	}
	return nil
}

func (k *Keyspace) lrem(c call, l *list) error {
	count, err := integer(c.args[1])
	if err != nil {
		return err
	}
	found := l.find(c.args[2], count < 0, max(count, -count))
	slices.Sort(found)
	for _, index := range slices.Backward(found) {
		k.removeItem(c.args[0], index)
	}
	c.WriteInt(len(found))
	return nil
}

func (k *Keyspace) ltrim(c call, l *list) error {
	first, end, err := span(c.args[1:], l.len())
	if err != nil {
		return err
	}
	for l.len() > end {
		k.removeItem(c.args[0], l.len()-1)
	}
	for range first {
		k.removeItem(c.args[0], 0)
	}
	c.WriteOK()
	return nil
}

// either reports whether an argument is the first of two words.
func either(arg, first, second string) (bool, error) {
	if !strings.EqualFold(arg, first) && !strings.EqualFold(arg, second) {
		return false, errSyntax
	}
	return strings.EqualFold(arg, first), nil
}

func (k *Keyspace) linsert(c call, l *list) error {
	before, err := either(c.args[1], "BEFORE", "AFTER")
	if err != nil {
		return err
	}
	switch pivot := l.find(c.args[2], false, 1); {
	case l == nil:
		c.WriteInt(0)
	case pivot == nil:
		c.WriteInt(-1)
	default:
		if !before {
			pivot[0]++
		}
		k.insertItem(c.args[0], pivot[0], c.args[3])
		c.WriteInt(l.len())
	}
	return nil
}

func (k *Keyspace) rpoplpush(c call, l *list) error {
	return k.lmove(call{c.Peer, "LMOVE", []string{c.args[0], c.args[1], "RIGHT", "LEFT"}}, l)
}

func (k *Keyspace) lmove(c call, l *list) error {
	from, to := c.args[0], c.args[1]
	fromLeft, errFrom := either(c.args[2], "LEFT", "RIGHT")
	toLeft, errTo := either(c.args[3], "LEFT", "RIGHT")
	if errFrom != nil || errTo != nil {
		return errSyntax
	}
	if l == nil {
		c.WriteNull()
		return nil
	}
	if _, err := k.listAt(to); err != nil {
		return err
	}
	value := l.at(l.end(fromLeft))
	// Moving an item to where it is, as waiters do, is no write.
	if from != to || fromLeft != toLeft {
		if !k.beginWrite(c) {
			return nil
		}
		k.pushItem(to, toLeft, value)
		k.removeItem(from, l.end(fromLeft))
	}
	c.WriteBulk(value)
	return nil
}

func (k *Keyspace) blmove(c call, l *list) error {
	timeout, err := parseTimeout(c.args[4], time.Second)
	if err == nil {
		err = k.lmove(c, l)
	}
	if err == nil && l == nil {
		k.wait(c, c.args[:1], timeout)
	}
	return err
}

func parseTimeout(text string, unit time.Duration) (time.Duration, error) {
	count, err := strconv.ParseFloat(text, 64)
	if length := count * float64(unit); err == nil && length >= 0 && length < math.MaxInt64 {
		return time.Duration(length), nil
	}
	return 0, errTimeout
}
