package folders

import (
	"path"
	"strconv"
	"strings"

	"github.com/jobgate/jobgate/tasks/filejobs"
)

// errorNames are where a file goes in the error folder: the second if a file has
// the name of one of its subfolders. The job's id keeps them free, and lets a reset find it.
func errorNames(file filejobs.File) []string {
	return []string{tagged(file.Path, file.JobID), tagged(path.Base(file.Path), file.JobID)}
}

// archiveNames are where a file or a result may go in the archive, best first. A job
// that is reset, or has several stages, can need more than one name with its id.
func archiveNames(file filejobs.File) []string {
	const maxNumber = 50
	names := []string{file.Path}
	for _, relative := range []string{file.Path, path.Base(file.Path)} {
		names = append(names, tagged(relative, file.JobID))
		for number := 2; number <= maxNumber; number++ {
			names = append(names, tagged(relative, file.JobID+"-"+strconv.Itoa(number)))
		}
	}
	return names
}

// tagged puts a tag before a path's extension, and shortens its name to fit.
func tagged(relative, tag string) string {
	const longestName, longestExtension = 255, 32
	dir, name := path.Split(relative)
	extension := path.Ext(name)
	if len(extension) > longestExtension {
		extension = ""
	}
	stem, ending := strings.TrimSuffix(name, extension), "."+tag+extension
	if longestStem := longestName - len(ending); len(stem) > longestStem {
		stem = strings.ToValidUTF8(stem[:longestStem], "")
	}
	return dir + stem + ending
}
