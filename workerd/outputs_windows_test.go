//go:build wine

package workerd_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
)

func TestAWindowsWorkerTakesUNCPathsAsTheyAre(t *testing.T) {
	const share = `\\localhost\scans` // which testbed.StartWine has made
	f := newFixture(t)
	f.NoError(os.WriteFile(share+`\a b.tif`, nil, 0o600))
	f.start(savingIn(share, "out {{scan}}"), func(p plan) {
		p.Workerd.Paths = append(p.Workerd.Paths, settings.PathMapping{From: share, To: share})
		p.handler.Fields = append(p.handler.Fields, settings.JobField{Name: "scan", From: "/Job/Scan", Kind: settings.InputField})
	})
	add := func(scan, to string) string { return f.add("<Job><Scan>" + scan + "</Scan><To>" + to + "</To></Job>") }

	for _, folder := range []string{share + `\out`, share, `S:\out`, `S:`} {
		id := add(`s:/a b.tif`, folder)
		result := regexp.MustCompile("<To>(.*)</To>").FindStringSubmatch(*f.ends(id, tasks.Completed).Metadata)[1]
		f.Regexp("^"+regexp.QuoteMeta(folder)+`\\a b_[0-9a-f-]{36}\.txt$`, result)
		f.FileExists(strings.Replace(result, "S:", share, 1))
		f.Equal(share+`\a b.tif`+"\n", f.messages(id))
	}
	for _, scan := range []string{share + `\..\backup\a.tif`, share + `2\a.tif`, `C:\windows\win.ini`, `S:\NUL`} {
		f.Contains(*f.ends(add(scan, share), tasks.Failed).Error, "workerd.paths")
	}
}
