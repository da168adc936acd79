package settings

import (
	"fmt"
	"regexp"
)

// Progress finds the progress of a program that reports none in its output.
type Progress struct {
	// Output makes any new output count as progress.
	Output bool `key:"output" default:"false"`
	// Pattern has one group, a percentage, or two: done and total.
	Pattern *regexp.Regexp `key:"pattern"`
}

func parseProgressPattern(text string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	if groups := pattern.NumSubexp(); groups != 1 && groups != 2 {
		return nil, fmt.Errorf("expected one group (a percentage) or two (done and total), not %d", groups)
	}
	return pattern, nil
}
