package paths

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrefixesMatchByWholeComponentsInAnyCaseWithEitherSlash(t *testing.T) {
	root := t.TempDir()
	in := func(path string) string { return filepath.Join(root, path) }
	m := Map{{From: `\\files\scans`, To: in("scans")}, {From: `\\files\scans\old\`, To: in("old")}, {From: "S:", To: in("s")}, {To: in("local")}}
	for client, local := range map[string]string{
		`\\files\scans\in\a b.tif`:     "scans/in/a b.tif",
		`//FILES/Scans/In\\a.tif`:      "scans/In/a.tif",
		`\\?\UNC\files\scans\a.tif`:    "scans/a.tif",
		`\\files\scans\in\..\a.tif`:    "scans/a.tif",
		`\\files\scans\`:               "scans",
		`\\files\scans\OLD\a.tif`:      "old/a.tif",
		`\\files\scans\older\a.tif`:    "scans/older/a.tif",
		`s:\a.tif`:                     "s/a.tif",
		in("local/a.tif"):              "local/a.tif",
		in("scans/a.tif"):              "scans/a.tif",
		`in\a.tif`:                     "local/in/a.tif",
		"--version":                    "local/--version",
		filepath.Join("..", "s", "up"): "s/up",
	} {
		found, err := m.Translate(client, in("local"))
		require.NoError(t, err, client)
		assert.Equal(t, in(local), found.Local)
	}
	for _, client := range []string{
		`\\files\scans2\a.tif`, `\\files\scans\..\backup\a.tif`, `\\files\scans\in/../../a.tif`, `\files\scans\a.tif`, `\\backup\scans\a.tif`,
		`T:\a.tif`, `S:a.tif`, in("local2/a.tif"), in("local") + "/../a.tif", `..\a.tif`, "a\x00.tif",
	} {
		_, err := m.Translate(client, in("local"))
		assert.Error(t, err, client)
	}
}

func TestLinksCannotLeadOutOfTheFolders(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("symbolic links need a privilege on Windows")
	}
	scans, other, outside := t.TempDir(), t.TempDir(), t.TempDir()
	linked := filepath.Join(t.TempDir(), "mount")
	for link, target := range map[string]string{linked: scans, scans + "/backup": other, scans + "/out": outside, scans + "/dangling": outside + "/new"} {
		require.NoError(t, os.Symlink(target, link))
	}
	m := Map{{From: "S:", To: linked}, {To: other}}
	check := func(client string) error {
		found, err := m.Translate(client, "")
		require.NoError(t, err)
		return m.CheckLinks(found)
	}
	require.NoError(t, check(`S:\new\folder`))
	require.NoError(t, check(`S:\backup\new`))
	require.ErrorIs(t, check(`S:\out`), ErrOutside)
	require.ErrorIs(t, check(`S:\out\new\folder`), ErrOutside)
	require.ErrorContains(t, check(`S:\dangling\folder`), "a link to nowhere")
}

func TestJoinKeepsTheClientsSpelling(t *testing.T) {
	for folder, want := range map[string]string{
		`\\FILES\scans\out`: `\\FILES\scans\out\a`, `\\files\scans\`: `\\files\scans\a`, "//files/scans": "//files/scans/a",
		"S:": `S:\a`, "out": "out/a", "": "a",
	} {
		assert.Equal(t, want, Join(folder, "a"))
	}
}
