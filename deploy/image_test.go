//go:build linux

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
)

// builder is buildah with a storage of its own. It needs no engine and pulls nothing.
type builder struct{ shell }

func newBuilder(t *testing.T) builder {
	t.Helper()
	testbed.NeedRoot(t)
	s := newShell(t, "BUILDAH_ISOLATION=chroot")
	return builder{s.with("TMPDIR=" + t.TempDir())}
}

func (b builder) buildah(args ...string) []string {
	return append([]string{"buildah", "--root", b.dir + "/storage", "--runroot", b.dir + "/run", "--storage-driver", "vfs"}, args...)
}

// build returns a container of a target of the Dockerfile.
func (b builder) build(target, context string, options ...string) string {
	b.t.Helper()
	file := testbed.Source(b.t, "deploy/Dockerfile")
	b.run(b.buildah(slices.Concat([]string{"bud", "--pull-never", "--file", file, "--target", target, "--tag", target}, options, []string{context})...)...)
	return b.run(b.buildah("from", "--pull-never", target)...)
}

// boot is what an engine does with a read-only container. Its arguments are the
// root, the working folder, which is a volume, the user and the command.
const boot = `
root=$1 dir=$2 user=$3; shift 3
mkdir -p "$root/proc" "$root/dev" && touch "$root/dev/null"
mount --bind "$root" "$root"
mount --bind "$root$dir" "$root$dir"
mount --bind /dev/null "$root/dev/null"
mount -t proc proc "$root/proc"
mount -o remount,bind,ro "$root"
exec unshare --root "$root" --wd "$dir" --setuid "${user%:*}" --setgid "${user#*:}" "$@"`

func TestImage(t *testing.T) {
	t.Parallel()
	b := newBuilder(t)
	// This stands in for the stage "build", whose base cannot be pulled here.
	b.write("built/etc/ssl/certs/ca-certificates.crt", "")
	b.run("mkdir", "built/empty", "built/skeleton")
	b.run("mkdir", "-m", "1777", "built/skeleton/tmp")
	b.run("install", "-D", static(t, "jobgate"), "built/out/jobgate")
	name := b.build("jobgate", t.TempDir(), "--build-context", "build="+b.dir+"/built")

	assert.Regexp(t, `100% +Completed +wrote \w+-small.png`, b.run(b.buildah("run", name, "jobgate", "demo")...))
	assertServesAsProcessOne(t, b, name)
}

// assertServesAsProcessOne goes past buildah, whose chroot has no PID namespace and no read-only root.
func assertServesAsProcessOne(t *testing.T, b builder, name string) {
	t.Helper()
	var image struct {
		OCIv1 struct {
			Config struct {
				User, WorkingDir string
				Entrypoint, Cmd  []string
				Volumes          map[string]any
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(b.run(b.buildah("inspect", name)...)), &image))
	config, root, addr := image.OCIv1.Config, b.run(b.buildah("mount", name)...), testbed.FreeAddr(t)
	require.Contains(t, config.Volumes, config.WorkingDir)
	assert.Equal(t, "1777", b.run("stat", "--format", "%a", root+"/tmp"), "a tmpfs on it gets its mode, but not its owner")
	host := b.with("PATH=/usr/local/bin:/usr/bin:/bin", "JOBGATE_GATEWAY_LISTEN="+addr,
		"JOBGATE_WORKERD_HANDLERS=[{type: Reply, command: [jobgate, report, --metadata, pong]}]")
	engine := host.start(slices.Concat([]string{"unshare", "--mount", "--pid", "--fork", "sh", "-ec", boot, "boot",
		root, config.WorkingDir, config.User}, config.Entrypoint, config.Cmd)...)
	awaitReady(t, addr)

	pid := strings.TrimSpace(read(t, fmt.Sprintf("/proc/%d/task/%[1]d/children", engine.Process.Pid)))
	status := read(t, "/proc/"+pid+"/status")
	assert.Regexp(t, `NSpid:.*\t1\n`, status)
	assert.Contains(t, status, "Uid:\t65532\t")
	require.ErrorIs(t, os.Mkdir("/proc/"+pid+"/root/tmp/new", 0o700), syscall.EROFS)
	enter := []string{"nsenter", "--target", pid, "--pid"}
	assert.Equal(t, "pong", host.run(slices.Concat(enter, []string{"--mount", "--root", "--wd", "jobgate"}, addJob("Reply", "ping"))...))

	orphan := "/proc/" + pid + "/root/proc/" + host.run(append(enter, "sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!")...)
	require.Contains(t, read(t, orphan+"/status"), "PPid:\t1\n")
	host.run(append(enter, "sh", "-c", "kill ${0##*/}", orphan)...)
	testbed.Until(t, "the zombie is reaped", func() bool { _, err := os.Stat(orphan); return err != nil })

	number, err := strconv.Atoi(pid)
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(number, syscall.SIGTERM))
	require.NoError(t, engine.Wait())
}

// All stages run, on a Debian from debootstrap with this machine's Go in place of the two bases.
func TestBothImagesFromSourceAtSize(t *testing.T) {
	onlyAtFullSize(t)
	b := newBuilder(t)
	base := b.run(b.buildah("from", "scratch")...)
	root := b.run(b.buildah("mount", base)...)
	b.run("unshare", "--mount", "debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", root)
	b.run(b.buildah("commit", base, "base")...)
	b.run(b.buildah("config", "--env", "PATH=/go/GOROOT/bin:/usr/bin:/bin", "--env", "GOPROXY=off",
		"--env", "GOMODCACHE=/go/GOMODCACHE", "--env", "GOCACHE=/go/GOCACHE", base)...)
	b.run(b.buildah("commit", base, "go")...)
	options := []string{"--build-arg", "GO_IMAGE=localhost/go", "--build-arg", "BASE_IMAGE=localhost/base", "--build-arg", "VERSION=" + version}
	for _, folder := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		options = append(options, "--volume", b.run("go", "env", folder)+":/go/"+folder)
	}
	source := cloneHead(t)

	plain := b.build("jobgate", source, options...)
	assert.Contains(t, b.run(b.buildah("run", plain, "jobgate", "version")...), "jobgate "+version+" ")
	assertServesAsProcessOne(t, b, plain)

	worker, addr := b.build("ocr-worker", source, options...), testbed.FreeAddr(t)
	store := "JOBGATE_REDIS_URL=" + testbed.StartRedis(t).URL
	client := newShell(t, store, "JOBGATE_GATEWAY_LISTEN="+addr)
	client.start(static(t, "jobgate"), "gateway")
	awaitReady(t, addr)
	// The namespace ends with the test all that buildah has started.
	b.start(append([]string{"unshare", "--pid", "--fork", "--mount-proc"}, b.buildah("run", "--volume", source+"/deploy/compose/config:/etc/jobgate:ro",
		"--env", store, "--env", "JOBGATE_WORKERD_LISTEN="+testbed.FreeAddr(t), worker, "jobgate", "workerd", "--config", "/etc/jobgate/worker.yaml")...)...)
	client.run(append([]string{static(t, "jobgate")}, addJob("Ocr", ocrSample)...)...)
	assertSampleIsRead(t, b.run(b.buildah("mount", worker)...)+"/scans")
}
