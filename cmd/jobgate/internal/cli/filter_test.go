package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTimesAreReadInTheirZone(t *testing.T) {
	now := time.Date(2027, 1, 31, 0, 30, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"2h": "01-30 21:30", "today": "01-30 23:00", "Yesterday": "01-29 23:00", "2027-01-05": "01-04 23:00",
		"2027-01-05 08:00": "01-05 07:00", "2027-01-05T08:00:30": "01-05 07:00", "2027-01-05T08:00:00Z": "01-05 08:00",
	} {
		at, isTime := parseTime(text, now)
		assert.True(t, isTime, text)
		assert.Equal(t, want, at.UTC().Format("01-02 15:04"), text)
	}
	for _, text := range []string{"", "01/02/2027", "2027", "0001-01-01T00:00:00Z"} {
		_, isTime := parseTime(text, now)
		assert.False(t, isTime, text)
	}
}
