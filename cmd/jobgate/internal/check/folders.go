package check

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/jobgate/jobgate/settings"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/workerd/files"
)

// checkFolders goes by the report's types, so it comes after their check.
func (r *Report) checkFolders(folders []settings.Folder) {
	for i, folder := range folders {
		subject := "folder " + folder.Path
		served := slices.ContainsFunc(r.Types, func(t Type) bool {
			return t.Listed && t.Handler != "" && tasks.Queue(t.Name) == tasks.Queue(folder.Type)
		})
		if slices.ContainsFunc(folders[:i], func(earlier settings.Folder) bool { return folder.IsDuplicateOf(&earlier) }) {
			r.add(Error, subject, "It is listed twice with the type %s, so it is not polled.", folder.Type)
			continue
		}
		if !served {
			r.add(Warning, subject, "%s takes no files from it, because it does not serve the type %s.", r.Machine, folder.Type)
		}
		switch err := probe(folder); {
		case err != nil:
			r.add(Error, subject, "%v", err)
		case folder.DeleteOriginals:
			r.add(Fine, subject, "The files of completed %s jobs are deleted, their results go to %s, and other files to %s", folder.Type, folder.ArchivePath(), folder.Errors)
		default:
			r.add(Fine, subject, "The files of completed %s jobs go to %s, and others to %s", folder.Type, folder.ArchivePath(), folder.Errors)
		}
	}
}

func probe(folder settings.Folder) error {
	if err := canList(folder.Path); err != nil {
		return err
	}
	for _, destination := range []string{folder.ArchivePath(), folder.Errors} {
		err := canList(destination)
		if errors.Is(err, fs.ErrNotExist) {
			// A daemon makes it.
			err = canList(filepath.Dir(destination))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// canList does not wait long for a dead server, since CheckMounted does not.
func canList(path string) error {
	if err := files.CheckMounted(path); err != nil {
		return err
	}
	_, err := files.IsEmpty(path)
	return err
}
