//go:build linux

package deploy

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobgate/jobgate/integration/testbed"
	"github.com/jobgate/jobgate/settings"
)

const module = "github.com/jobgate/jobgate"

// cloneHead returns a copy of the last commit, tagged as version.
func cloneHead(t *testing.T) string {
	t.Helper()
	s := newShell(t)
	s.run("git", "clone", "--quiet", "--no-tags", testbed.Source(t, ""), ".")
	s.run("git", "tag", version)
	return s.dir
}

// assertPackageWorks installs, reinstalls and purges a package in an otherwise empty root.
func assertPackageWorks(t *testing.T, deb string) {
	t.Helper()
	root := newShell(t)
	root.write("var/lib/dpkg/status", "")
	dpkg := func(args ...string) {
		root.run(append([]string{"dpkg", "--root", root.dir, "--log", os.DevNull, "--force-script-chrootless", "--force-depends"}, args...)...)
	}
	dpkg("--install", deb)

	debianVersion := root.run("dpkg-deb", "--field", deb, "Version")
	root.run("dpkg", "--compare-versions", debianVersion, "lt", "1.2.3")
	root.run("dpkg", "--compare-versions", debianVersion, "gt", "1.2.2")
	account := findAll(t, `(?m)^jobgate:x:(\d+):(\d+):.*nologin$`, read(t, root.dir+"/etc/passwd"))[0]
	assert.Equal(t, "750 0 "+account[1]+"\n700 "+account[0]+" "+account[1], root.run("stat", "--format", "%a %u %g", "etc/jobgate", "var/lib/jobgate"))

	jobgate, file := root.dir+"/usr/bin/jobgate", root.dir+"/etc/jobgate/config.yaml"
	assert.Contains(t, root.run(jobgate, "version"), "jobgate "+version+" ")
	root.with("JOBGATE_DATA_DIR=var/lib/jobgate").run(jobgate, "check", "--config", file)
	assertWorksAlone(t, jobgate)

	// Its targets and a shell are all that the unit needs of a system. A mistake in a setting is only a warning.
	root.write("lib/systemd/system/sysinit.target", "[Unit]\nDefaultDependencies=no")
	root.run("install", "-D", "/bin/sh", "bin/sh")
	verdict, err := root.command("systemd-analyze", "verify", "--root", root.dir, "jobgate@serve.service").CombinedOutput()
	require.NoError(t, err, "%s", verdict)
	assert.Empty(t, string(verdict))
	config, err := settings.Load(file)
	require.NoError(t, err)
	grace, err := time.ParseDuration(findAll(t, `TimeoutStopSec=(\d+m)in`, read(t, "systemd/jobgate@.service"))[0][0])
	require.NoError(t, err)
	assertTimeToDrain(t, config, grace)

	jobs := root.write("var/lib/jobgate/store/data.db", "jobs")
	root.write("etc/jobgate/config.yaml", "# edited")
	dpkg("--install", deb)
	assert.Equal(t, "# edited", read(t, file))
	dpkg("--purge", "jobgate")
	assert.NoFileExists(t, jobgate)
	assert.NoFileExists(t, file)
	assert.FileExists(t, jobs)
}

func TestPackage(t *testing.T) {
	t.Parallel()
	testbed.NeedRoot(t)
	testbed.Program(t, "dpkg-deb")
	s, name := newShell(t), "jobgate_"+version[1:]
	s.run(testbed.Source(t, "deploy/pack"), static(t, "jobgate"), version, "linux/"+runtime.GOARCH, ".")

	archive := name + "_linux_" + runtime.GOARCH
	s.run("tar", "-xf", archive+".tar.gz")
	assert.Contains(t, s.run(filepath.Join(s.dir, archive, "jobgate"), "version"), version)
	assert.FileExists(t, filepath.Join(s.dir, archive, "docs/deployment.md"))
	assertPackageWorks(t, filepath.Join(s.dir, name+"_"+runtime.GOARCH+".deb"))
}

func TestPackingIsRepeatableAndRefusesMistakes(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "zip")
	testbed.Program(t, "dpkg-deb")
	s, pack := newShell(t, "SOURCE_DATE_EPOCH=1700000000"), testbed.Source(t, "deploy/pack")
	s.run("cp", "-r", testbed.Source(t, "deploy"), testbed.Source(t, "examples"), testbed.Source(t, "config.yaml"), ".")
	s.write("README.md", "a copy, since the manual may be edited meanwhile")
	s.write("docs/page.md", "")
	program := s.write("a program", "content")
	for _, target := range []string{"linux/arm64", "windows/amd64"} {
		s.run(s.dir+"/deploy/pack", program, version, target, "first")
		s.with("TZ=Asia/Tokyo").run("sh", "-c", `umask 077 && exec deploy/pack "$@"`, "sh", program, version, target, "second one")
	}
	s.run("diff", "-r", "first", "second one")

	assert.Contains(t, s.fail(pack, program, "(devel)", "linux/amd64", "."), `the version is "(devel)"`)
	assert.Contains(t, s.fail(pack, program, version, "linux", "."), `the target is "linux"`)
}

func TestEveryReleaseFileAtSize(t *testing.T) {
	onlyAtFullSize(t)
	testbed.NeedRoot(t)
	source := cloneHead(t)
	newShell(t).run(source + "/deploy/dist")

	dist := shell{t: t, dir: source + "/dist"}
	assert.Len(t, strings.Split(dist.run("sha256sum", "--check", "--strict", "SHA256SUMS"), "\n"), 7)
	archives, _ := filepath.Glob(dist.dir + "/jobgate_*_*_*")
	require.Len(t, archives, 5)
	for _, archive := range archives {
		user, program := newShell(t), "jobgate"
		name := findAll(t, `(jobgate_[^_/]+_([a-z]+)_(\w+))\.(zip|tar\.gz)$`, archive)[0]
		if name[3] == "zip" {
			user.run("unzip", "-q", archive)
			program += ".exe"
		} else {
			user.run("tar", "-xf", archive)
		}
		build, err := buildinfo.ReadFile(filepath.Join(user.dir, name[0], program))
		require.NoError(t, err)
		assert.Equal(t, version, build.Main.Version)
		assert.Subset(t, build.Settings, []debug.BuildSetting{{Key: "GOOS", Value: name[1]}, {Key: "GOARCH", Value: name[2]}, {Key: "CGO_ENABLED", Value: "0"}})
	}
	assertPackageWorks(t, dist.dir+"/jobgate_"+version[1:]+"_"+runtime.GOARCH+".deb")
}

// The go command makes a module zip of the repository, as it does of a published one.
func TestGoInstallAtSize(t *testing.T) {
	onlyAtFullSize(t)
	user := newShell(t)
	user.with(
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+cloneHead(t)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module, "GIT_ALLOW_PROTOCOL=file",
		// The dependencies come from this machine's cache, which the made-up version must stay out of.
		"GONOPROXY="+module, "GOPROXY=file://"+user.run("go", "env", "GOMODCACHE")+"/cache/download", "GOSUMDB=off",
		"GOMODCACHE="+t.TempDir(), "GOBIN="+user.dir, "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
	).run("go", "install", module+"/cmd/jobgate@latest")

	assert.Contains(t, user.run(user.dir+"/jobgate", "version"), "jobgate "+version+" ")
	assertWorksAlone(t, user.dir+"/jobgate")
}
