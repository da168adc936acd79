package check

import (
	"slices"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/workerd/files"
)

func (r *Report) checkPaths(config *settings.Config) {
	daemon := config.Workerd
	for _, share := range daemon.Paths {
		subject := "path " + share.To
		if err := files.CheckMounted(share.To); err != nil {
			r.add(Error, subject, "%v", err)
		} else if share.From == "" {
			r.add(Fine, subject, "Jobs' files may lie here.")
		} else if err := files.CheckNotBare(share.To); err != nil {
			r.add(Warning, subject, "%v, so %s may not be mounted yet.", err, share.From)
		} else {
			r.add(Fine, subject, "Clients call it %s", share.From)
		}
	}
	isMigrating := config.WorkersFile != "" || config.Legacy.URL != ""
	hasFrom := slices.ContainsFunc(daemon.Paths, func(share settings.PathMapping) bool { return share.From != "" })
	if isMigrating && !hasFrom && slices.ContainsFunc(daemon.Handlers, settings.Handler.HasFiles) {
		r.add(Warning, "paths", `No entry of workerd.paths has a from, so a job with a path such as \\files\scans\a.tif fails.`)
	}
}
