package jobstable

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpellingsOfATime(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"2024-03-15 14:30:00", "2024-03-15 14:30:00.0000000", "2024-03-15T14:30:00", "2024-03-15 14:30", "2024/03/15 14:30:00",
		"2024-03-15T13:30:00Z", "2024-03-15 08:30:00.0000000 -05:00", "15.03.2024 14:30:00", "15/03/2024 14:30",
		"3/15/2024 2:30:00 PM", "3/15/2024 2:30:00\u202fPM", "Mar 15 2024  2:30PM", "Mar 15 2024  2:30:00:000PM", "15 Mar 2024 14:30:00:000",
		"15.3.2024 14.30.00", "15-03-2024 14.30", "15. 3. 2024 14:30:00", "2024. 03. 15. 14:30:00", "2024-03-15 2:30:00\u202fp.m.",
		"15/3/2024 2:30:00 p.\u00a0m.", "2024. 3. 15. 오후 2:30:00", "2024/3/15 下午2:30:00", "15/3/2024 2:30:00 μ.μ.", "15.03.2024 г. 14:30:00",
		"2024-03-15 14 h 30 min 00 s", "15\u200f/3\u200f/2024 2:30:00 م", "15 March 2024 14:30:00",
	} {
		assert.Equal(t, time.Date(2024, 3, 15, 13, 30, 0, 0, time.UTC), readWell(t, with(cAddedTime, text), inBerlin).jobs[0].AddedAt, text)
	}
	assert.Zero(t, readWell(t, with(cFailedTime, "1753-01-01 00:00:00.000"), inBerlin).jobs[0].FailedAt)
}

func TestATimeThatCouldMeanTwoNeedsAnOption(t *testing.T) {
	t.Parallel()
	require.ErrorAs(t, read(line(nil), Options{}).err, &OptionError{})
	slashed := with(cAddedTime, "01/02/2024 10:00")
	require.ErrorContains(t, read(with(cAddedTime, "13/02/2024 10:00")+slashed, inBerlin).err, "line 2: cAddedTime")
	assert.Equal(t, time.February, readWell(t, slashed, Options{Zone: berlin, DateOrder: "dmy"}).jobs[0].AddedAt.Month())
	assert.Equal(t, time.January, readWell(t, slashed, Options{Zone: berlin, DateOrder: "mdy"}).jobs[0].AddedAt.Month())

	repeated := func(updated string) string {
		return line(map[column]string{cAddedTime: "2024-10-27 02:30:00", cLastUpdatedTime: "2024-10-27 " + updated})
	}
	assert.Equal(t, 0, readWell(t, repeated("00:31:00"), inBerlin).jobs[0].AddedAt.Hour(), "the second had yet to come")
	assert.Contains(t, read(repeated("01:31:00"), inBerlin).faults[0], "--repeated-hour")
	for which, hour := range map[string]int{"first": 0, "second": 1} {
		assert.Equal(t, hour, readWell(t, repeated("01:31:00"), Options{Zone: berlin, RepeatedHour: which}).jobs[0].AddedAt.Hour())
	}
}

func TestAWrongZoneIsQuestioned(t *testing.T) {
	t.Parallel()
	assert.Empty(t, read(line(nil), inBerlin).notes)
	assert.Contains(t, read(line(nil), Options{Zone: time.UTC}).notes, "Is --time-zone right?")
}

func TestRowsOfOneTimeKeepItAndTheirOrder(t *testing.T) {
	t.Parallel()
	jobs := read(strings.Repeat(line(nil), 1001), inBerlin).jobs
	require.Len(t, jobs, 1001)
	for i, job := range jobs {
		require.Equal(t, expected("").AddedAt.Add(time.Duration(i%1000)*time.Microsecond), job.AddedAt)
	}
}
