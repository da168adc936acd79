package settings

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// Schedule adds a job at set times.
type Schedule struct {
	Name string `key:"name" as:"name" is:"required"`
	Cron string `key:"cron" as:"name" is:"required"`
	// TimeZone is never the machine's own, on which two gateways could differ.
	TimeZone string `key:"time_zone" as:"name" default:"UTC"`
	Type     string `key:"type" as:"name" is:"required"`
	// Metadata replaces the handler's, unless it is empty.
	Metadata  string `key:"metadata"`
	UserToken string `key:"user_token"`
	// Overlap adds a job even while an earlier one has not ended.
	Overlap bool `key:"overlap" default:"false"`
	// MaxDelay is how late a missed firing is still made up for. 0: however late.
	MaxDelay time.Duration `key:"max_delay" default:"0"`
	// Keep is the number of newest jobs that stay. Older ones are deleted once they have ended.
	Keep int `key:"keep" default:"1000" min:"1"`
}

// Timing reads Cron in the schedule's zone.
func (s *Schedule) Timing() (Timing, error) {
	zone, err := LoadZone(s.TimeZone)
	if err != nil {
		return nil, fmt.Errorf(`time_zone is "%s": %w`, shown(s.TimeZone), err)
	}
	timing, err := parseTiming(s.Cron, zone)
	if err != nil {
		return nil, fmt.Errorf(`cron is "%s": %w`, shown(s.Cron), err)
	}
	return timing, nil
}

func (s *Schedule) check() error {
	const longestName = 100
	switch {
	case utf8.RuneCountInString(s.Name) > longestName:
		return fmt.Errorf("the name has more than %d characters", longestName)
	case s.Type == "*":
		return errors.New("type is *: name one job type")
	case 0 < s.MaxDelay && s.MaxDelay < time.Second:
		return errors.New("max_delay is under 1s, which would skip firings that are on time")
	}
	_, err := s.Timing()
	return err
}
