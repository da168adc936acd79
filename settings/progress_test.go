package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichProgressSettingsShowLife(t *testing.T) {
	for written, want := range map[string]bool{
		"{}": false, "{stream: stderr}": false,
		"{output: true}": true, "{cpu: true}": true, "{pattern: '(a)'}": true, "{note: a}": true, "{tool: Tesseract}": true,
	} {
		config := mustLoad(t, handlerWith("command: a", "progress: "+written))
		assert.Equal(t, want, config.Workerd.Handlers[0].Progress.ShowsLife(), written)
	}
}
