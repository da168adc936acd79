package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Progress says how to follow a program that sends no reports.
type Progress struct {
	// Tool names a preset for the other keys.
	Tool string `key:"tool" as:"name"`
	// Output and CPU make any output, and the use of CPU time, signs of life.
	Output bool `key:"output" default:"false"`
	CPU    bool `key:"cpu" default:"false"`
	// Pattern has two groups, the position and the total, or one: a percentage, or with Total the position.
	Pattern *regexp.Regexp `key:"pattern" groups:"2"`
	Total   *regexp.Regexp `key:"total" groups:"1"`
	// Note finds the job's note. That is the whole match, or NoteText with $1 and so on filled in.
	Note     *regexp.Regexp `key:"note"`
	NoteText string         `key:"note_text"`
	// Stream is "stdout" or "stderr" if the patterns apply to only one of them.
	Stream string `key:"stream" as:"name"`
}

// The patterns start at the start of a line, because these tools echo file names and tags further right.
var progressPresets = sync.OnceValue(func() map[string]Progress {
	ffmpegTime := regexp.MustCompile(`^(?:frame|size)=.* time=(\d+:\d\d:\d\d\.\d+) `)
	return map[string]Progress{
		"ffmpeg": {Pattern: ffmpegTime, Total: regexp.MustCompile(`^  Duration: ([\d:.]+), `), Note: ffmpegTime, NoteText: "$1"},
		// It writes "resize image[a.tif]", and for a path "Resize/Image//mnt/scans[a.tif]".
		"imagemagick": {Note: regexp.MustCompile(`^([A-Za-z ]+).*\]: (\d+ of \d+), \d+% complete$`), NoteText: "$1: $2"},
		"ocrmypdf":    {Note: regexp.MustCompile(`^ *(\d+) Page rotation: `), NoteText: "Page $1"},
		"tesseract":   {Note: regexp.MustCompile(`^Page \d+`)},
	}
})

// WithPreset returns the settings with those that Tool stands for.
func (p Progress) WithPreset() Progress {
	if p.Tool == "" {
		return p
	}
	preset := progressPresets()[p.Tool]
	// Each of the tools has long steps in which it prints nothing.
	preset.Output, preset.CPU, preset.Stream = p.Output, true, "stderr"
	return preset
}

// ShowsLife reports whether a program that sends no reports has any way to show that it does not hang.
func (p Progress) ShowsLife() bool {
	p = p.WithPreset()
	return p.Output || p.CPU || p.Pattern != nil || p.Note != nil
}

func (p *Progress) check() error {
	p.Tool, p.Stream = strings.ToLower(p.Tool), strings.ToLower(p.Stream)
	tools := slices.Sorted(maps.Keys(progressPresets()))
	switch {
	case p.Tool != "" && !slices.Contains(tools, p.Tool):
		return fmt.Errorf("progress.tool is %.40q: expected one of %s", p.Tool, strings.Join(tools, ", "))
	case p.Tool != "" && *p != Progress{Tool: p.Tool, Output: p.Output, CPU: p.CPU}:
		return errors.New("progress.tool brings its own patterns: leave out either it, or pattern, total, note, note_text and stream")
	case p.Stream != "" && p.Stream != "stdout" && p.Stream != "stderr":
		return fmt.Errorf("progress.stream is %.40q: expected stdout or stderr", p.Stream)
	case p.Total != nil && (p.Pattern == nil || p.Pattern.NumSubexp() != 1):
		return errors.New("progress.total needs a progress.pattern with one group, the position")
	case p.NoteText != "" && p.Note == nil:
		return errors.New("progress.note_text needs progress.note, the pattern that fills it in")
	}
	return nil
}

// parsePattern compiles a pattern that has from one to mostGroups groups, or any number if that is empty.
func parsePattern(text, mostGroups string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(text)
	if err != nil || mostGroups == "" {
		return pattern, err
	}
	most, _ := strconv.Atoi(mostGroups)
	switch groups := pattern.NumSubexp(); {
	case most == 1 && groups != 1:
		return nil, fmt.Errorf("expected one group, not %d", groups)
	case groups < 1 || groups > most:
		return nil, fmt.Errorf("expected one group (a percentage) or two (done and total), not %d", groups)
	}
	return pattern, nil
}
