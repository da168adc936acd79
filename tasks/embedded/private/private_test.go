package private

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileIsPrivateAndWholeOrAsItWas(t *testing.T) {
	t.Parallel()
	path, diskFull := filepath.Join(t.TempDir(), "jobs.jsonl"), errors.New("no space")
	write := func(text string, result error) error {
		return WriteFile(path, func(w io.Writer) error {
			_, _ = io.WriteString(w, text)
			return result
		})
	}
	require.NoError(t, write("whole", nil))
	require.ErrorIs(t, write("ha", diskFull), diskFull)
	content, _ := os.ReadFile(path)
	assert.Equal(t, "whole", string(content))
	entries, _ := os.ReadDir(filepath.Dir(path))
	require.Len(t, entries, 1)
	if info, _ := entries[0].Info(); runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
}
