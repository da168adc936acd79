//go:build unix

package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func contents(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			found[name] = string(content)
		}
		return err
	}))
	return found
}

func TestNoWayOfMovingReplacesAnything(t *testing.T) {
	for way, move := range map[string]func(from, to entry) error{
		"rename": renameExclusive, "link": moveByLink, "placeholder": moveByPlaceholder,
	} {
		t.Run(way, func(t *testing.T) {
			t.Chdir(t.TempDir())
			require.NoError(t, os.Mkdir("full", 0o700))
			require.NoError(t, os.Mkdir("empty", 0o700))
			for _, name := range []string{"a", "b", "full/c"} {
				require.NoError(t, os.WriteFile(name, []byte(name), 0o600))
			}
			dir, err := os.Open(".")
			require.NoError(t, err)
			defer dir.Close()
			at := func(name string) entry { return entry{int(dir.Fd()), name} }

			for _, pair := range [][2]string{{"a", "b"}, {"a", "a"}, {"a", "empty"}, {"full", "empty"}, {"full", "b"}} {
				require.ErrorIs(t, move(at(pair[0]), at(pair[1])), fs.ErrExist, pair)
			}
			require.ErrorIs(t, move(at("absent"), at("x")), fs.ErrNotExist)
			require.NoError(t, move(at("a"), at("d")))
			require.NoError(t, move(at("full"), at("moved")))
			require.Equal(t, map[string]string{"b": "b", "d": "a", "moved/c": "full/c"}, contents(t, "."))
		})
	}
}

func TestAMoveThatACrashCutShortIsFinished(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a", []byte("a"), 0o600))
	require.NoError(t, os.Link("a", "b"))

	require.ErrorIs(t, MoveNew("a", "a"), fs.ErrExist)
	require.NoError(t, MoveNew("a", "b"))
	require.Equal(t, map[string]string{"b": "a"}, contents(t, "."))
}
