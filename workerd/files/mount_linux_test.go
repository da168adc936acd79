package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/workerd/files/mounttest"
)

func TestAMountThatWasSeenIsMissedUntilItIsBack(t *testing.T) {
	if !mounttest.Isolate(t) {
		return
	}
	t.Chdir(t.TempDir())
	mounttest.Mount(t, "share", "1m")
	require.NoError(t, os.Mkdir("share/in", 0o700))
	require.NoError(t, os.Symlink("share", "link"))
	require.NoError(t, CheckMounted("link/in"))
	require.ErrorIs(t, CheckMounted("share/new"), fs.ErrNotExist)
	require.NoError(t, os.WriteFile("file", nil, 0o600))
	require.ErrorIs(t, MoveNew("file", "share/file"), ErrCrossDevice)

	mounttest.Unmount(t, "share")
	for _, dir := range []string{"share", "share/in", "link", "link/in"} {
		require.ErrorContains(t, CheckMounted(dir), "/share is no longer mounted")
		require.NotErrorIs(t, CheckMounted(dir), fs.ErrNotExist)
	}
	require.NoError(t, CheckMounted("."))

	mounttest.Mount(t, "share", "1m")
	require.NoError(t, CheckMounted("share"))
}

func TestAMountPointOfFstabIsMissedFromTheStart(t *testing.T) {
	if !mounttest.Isolate(t) {
		return
	}
	dir := t.TempDir()
	share, m := filepath.Join(dir, "my scans"), &mounts{fstabPath: filepath.Join(dir, "fstab")}
	require.NoError(t, os.MkdirAll(share+"/in", 0o700))
	fstab := "# old DIR nfs\r\n\n//files/scans\tDIR/my\\040scans/  cifs _netdev 0 0\r\n/srv DIR none ro,bind\n"
	require.NoError(t, os.WriteFile(m.fstabPath, []byte(strings.ReplaceAll(fstab, "DIR", dir)), 0o600))

	require.NoError(t, m.check(dir))
	require.ErrorContains(t, m.check(share+"/in"), share+" is not mounted")
	mounttest.Mount(t, share, "1m")
	require.NoError(t, m.check(share))
}

func TestAMissingFolderAndAFileAreNamed(t *testing.T) {
	dir := t.TempDir()
	require.EqualError(t, CheckMounted(dir+"/a/b"), dir+"/a/b does not exist")
	require.NoError(t, os.WriteFile(dir+"/a", nil, 0o600))
	require.EqualError(t, CheckMounted(dir+"/a"), dir+"/a cannot be used: not a directory")
}
