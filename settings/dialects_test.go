package settings

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALineWithSeveralMeaningsIsRefusedWithLinesThatWork(t *testing.T) {
	for line, want := range map[string][]string{
		"0 12 * * ? *":        {"0 12 * * *"},
		"cron(0 12 * * ? *)":  {"0 12 * * *"},
		"cron(0 12 * * * *)":  {"0 12 * * *"},
		"0 0 * * 5L":          {"0 0 * * fri#L"},
		"0 0 12 ? * FRIL":     {"0 0 12 ? * fri#L"},
		"0 0 12 ? * L":        {"0 0 12 ? * sat"},
		"0/15 * * * ? *":      {"0/15 * * * *"},
		"0 18 ? * MON-FRI *":  {"0 18 * * mon-fri"},
		"0 8 ? * 2-6 *":       {"0 8 * * mon-fri"},
		"15 10 ? * 6L 2027":   {"15 10 * * fri#L"},
		"0 9 ? * 2#1 *":       {"0 9 * * mon#1"},
		"0 0 12 1/1 * ? *":    {"0 0 12 1/1 * *"},
		"0 0 12 ? * 1,7 *":    {"0 0 12 * * sun,sat"},
		"0 0 12 ? * 2":        {"0 0 12 ? * tue", "0 0 12 ? * mon"},
		"0 0 12 * * 1-5":      {"0 0 12 * * mon-fri", "0 0 12 * * sun-thu"},
		"0 0 12 ? * 6#3":      {"0 0 12 ? * sat#3", "0 0 12 ? * fri#3"},
		"0 0 12 ? * 2-6/2":    {"0 0 12 ? * tue,thu,sat", "0 0 12 ? * mon,wed,fri"},
		"0 12 ? * 7":          {"0 12 ? * sun", "0 12 ? * sat"},
		"0 0 * * */2":         {"0 0 * * sun,tue,thu,sat"},
		"0 0 * * mon-fri/2":   {"0 0 * * mon,wed,fri"},
		"0 0 * * 0-7/3":       {"0 0 * * sun,wed,sat"},
		"0 0 1 * mon":         {"0 0 1 * *", "0 0 * * mon"},
		"0 0 */2 * 1":         {"0 0 */2 * *", "0 0 * * 1"},
		"0 0 0 1-7 * mon":     {"0 0 0 1-7 * *", "0 0 0 * * mon"},
		"0 22-4/3 * * *":      {"0 1,4,22 * * *"},
		"0 0 1 nov-feb/2 *":   {"0 0 1 1,11 *"},
		"50-10/7 * * * * mon": {"4,50,57 * * * * mon"},
	} {
		_, err := parseTiming(line, time.UTC)
		require.Error(t, err, line)
		var offered []string
		for _, quoted := range regexp.MustCompile(`"(.*?)"`).FindAllStringSubmatch(err.Error(), -1) {
			offered = append(offered, quoted[1])
			timingOf(t, quoted[1], "UTC")
		}
		assert.Equal(t, want, offered, line)
	}
	_, err := parseTiming("? 12 * * *", time.UTC)
	assert.ErrorContains(t, err, "? stands only for the day")
}

func TestLinesWithOneMeaningFire(t *testing.T) {
	saturday := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	for line, want := range map[string]string{
		"30 7 * * mon-fri": "01-04 07:30:00", "30 7 * * 1-5": "01-04 07:30:00", "0 0 * * 0": "01-03 00:00:00",
		"*/15 * * * * *": "01-02 00:00:15", "0 0 12 * * ?": "01-02 12:00:00", "0 0 12 ? * MON#2": "01-11 12:00:00",
		"0 0 12 * * 0": "01-03 12:00:00", "0 0 15W * *": "01-15 00:00:00", "0 0 * * fri#L": "01-29 00:00:00",
		"0 12 * * 0-7": "01-02 12:00:00", "0 12 * * sun-7": "01-02 12:00:00", "0 12 * * mon-sun": "01-02 12:00:00", "0 0 * * 5-7": "01-03 00:00:00",
		"0 0 * * 7-2": "01-03 00:00:00", "0 0 * * 7#1": "01-03 00:00:00", "0 0 * * 1#2,5": "01-08 00:00:00", "0 0 * * fri-mon": "01-03 00:00:00",
		"0 0 */2 * *": "01-03 00:00:00", "5/20 22-2 * * *": "01-02 00:05:00", "0 8-18/4 * * *": "01-02 08:00:00",
	} {
		assert.Equal(t, want, timingOf(t, line, "UTC")(saturday).Format("01-02 15:04:05"), line)
	}
}
