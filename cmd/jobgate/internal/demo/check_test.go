package demo

import (
	"image"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/tasks"
)

// shrunk does a job's work, but for one strip.
func shrunk(p pattern, skipped int) image.Image {
	large, small := p.draw(pictureWidth, pictureHeight), image.NewRGBA(image.Rect(0, 0, pictureWidth/factor, pictureHeight/factor))
	for strip := range strips {
		if strip != skipped {
			shrinkStrip(small, large, strip)
		}
	}
	return small
}

func TestOnlyTheWholeShrunkPicturePasses(t *testing.T) {
	require.NoError(t, pattern(spiral).checkShrunk(shrunk(spiral, -1)))

	require.ErrorContains(t, pattern(spiral).checkShrunk(shrunk(spiral, 7)), "colours are off")
	require.ErrorContains(t, pattern(spiral).checkShrunk(shrunk(rings, -1)), "colours are off")
	require.ErrorContains(t, pattern(spiral).checkShrunk(pattern(spiral).draw(10, 10)), "measures (10,10)")
}

func TestAJobThatEndsOtherwiseThanAnnouncedFailsTheDemo(t *testing.T) {
	folder, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	defer folder.Close()
	require.NoError(t, writePicture(folder, "rings-small.png", shrunk(rings, -1)))
	naming := func(result string) string { return jobSpec{Result: result}.String() }

	for cause, c := range map[string]struct {
		trouble trouble
		state   state
	}{
		"it is Failed in attempt 3":    {"", state{status: tasks.Failed, attempts: 3, failure: "no"}},
		"it is Completed in attempt 1": {crash, state{status: tasks.Completed, attempts: 1, metadata: naming("rings-small.png")}},
		`with the failure ""`:          {crash, state{status: tasks.Completed, attempts: 2, metadata: naming("rings-small.png")}},
		"expected Aborted":             {stick, state{status: tasks.Completed, attempts: 1, metadata: naming("rings-small.png")}},
		"went on working":              {stick, state{status: tasks.Aborted, attempts: 1}},
		"names no result":              {"", state{status: tasks.Completed, attempts: 1, metadata: naming("")}},
		"absent.png":                   {"", state{status: tasks.Completed, attempts: 1, metadata: naming("absent.png")}},
	} {
		s := scenario{jobs: []*demoJob{{jobSpec: jobSpec{Picture: "rings.png", Trouble: c.trouble}, pattern: rings, state: c.state}}}
		assert.ErrorContains(t, s.check(folder), cause)
	}
}
