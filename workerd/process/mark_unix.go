//go:build unix

package process

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
)

// A mark is a number that all processes of one tree inherit. It tells whose a
// process is after it has left the job's session and lost its parent. The high
// half is the supervisor's series, and the low half counts its jobs in twos.
// Zero is no mark.
type mark uint64

const markName = "JOB_MARK"

// notAJob is in this program's own environment, so that what it starts by
// other means never passes for a job's.
const notAJob = mark(firstSeries-1) << 32

func (m mark) series() uint32 { return uint32(m >> 32) }

func (m mark) provisional() mark { return m | 1 }

func (m mark) isProvisional() bool { return m == m.provisional() }

func (m mark) String() string { return strconv.FormatUint(uint64(m), 10) }

func (m mark) variable() string { return markName + "=" + m.String() }

// markIn finds the mark in a block of variables that end in NUL.
func markIn(environment []byte) mark {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if value, found := bytes.CutPrefix(variable, []byte(markName+"=")); found {
			return parseMark(string(value))
		}
	}
	return 0
}

// firstSeries keeps marks far above any resource limit that somebody means.
const firstSeries = 1 << 24

func parseMark(text string) mark {
	number, err := strconv.ParseUint(text, 10, 63)
	if err != nil || mark(number) < notAJob {
		return 0
	}
	return mark(number)
}

// marks hands out the marks of one supervisor.
type marks struct {
	series uint32
	count  atomic.Uint32
}

func newMarks() *marks {
	return &marks{series: firstSeries + rand.Uint32N(1<<31-firstSeries)}
}

func (m *marks) next() mark { return mark(m.series)<<32 | mark(m.count.Add(2)) }
