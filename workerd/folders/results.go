package folders

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/jobgate/jobgate/tasks/filejobs"
	"github.com/jobgate/jobgate/workerd/files"
)

// result is a file or a folder that a program has left beside its input.
type result struct {
	local location
	// relative is its path in the archive, if that is free.
	relative string
}

// KeepResults puts what a successful run has left beside its copy into the archive,
// all or nothing, so that it outlasts a power cut. It asks confirm once everything
// is there under a hidden name. A retry leaves out what an earlier attempt has kept.
func (c *Copy) KeepResults(ctx context.Context, isRetry bool, confirm func() error) error {
	root, err := os.OpenRoot(c.runDir)
	if err != nil {
		return unlessAbsent(err)
	}
	defer root.Close()
	results, err := c.listResults(ctx, root)
	if len(results) == 0 || err != nil {
		return err
	}
	return c.withOriginal(ctx, func(share *share, _ location, _ fs.FileInfo, advance func() error) error {
		archive, err := share.destination(share.settings.ArchivePath())
		if err != nil {
			return err
		}
		dir, err := share.resultsDir(c.file.JobID)
		if err != nil {
			return err
		}
		drafts := dir.join(rand.Text())
		defer drafts.discard()
		var moves []pendingMove
		for i, result := range results {
			next := pendingMove{drafts.join(fmt.Sprint(i)), archiveNames(filejobs.File{JobID: c.file.JobID, Path: result.relative})}
			if isRetry && isAmong(result.local, archive, next.names, advance) {
				continue
			}
			if err := copyTree(result.local, next.draft, advance); err != nil {
				return err
			}
			moves = append(moves, next)
		}
		if err := confirm(); err != nil {
			return err
		}
		return publish(moves, location{archive, drafts.name + keptSuffix}, advance)
	})
}

// listResults looks beside the copy, and in the run's folders above it.
func (c *Copy) listResults(ctx context.Context, root *os.Root) (results []result, err error) {
	for input := c.file.Path; input != "."; input = path.Dir(input) {
		local := location{root, localName(input)}
		entries, err := local.parent().list()
		if unlessAbsent(err) != nil {
			return nil, err
		}
		for _, entry := range entries {
			found := result{local.parent().join(entry.Name()), path.Join(path.Dir(input), entry.Name())}
			if found.local == local {
				if input != c.file.Path || c.isUntouched(ctx, local) {
					continue
				}
				// The program has worked in place.
				if found.relative = input; !c.folder.DeleteOriginals {
					found.relative = tagged(input, "result")
				}
			}
			if isKept(found.local, entry) {
				results = append(results, found)
			}
		}
	}
	return results, nil
}

// isUntouched reads the copy again, because some tools edit a file in place and then set its time back.
func (c *Copy) isUntouched(ctx context.Context, local location) bool {
	info, err := local.root.Lstat(local.name)
	if err != nil || info.Size() != c.fetched.Size() || !info.ModTime().Equal(c.fetched.ModTime()) {
		return false
	}
	checksum := crc32.NewIEEE()
	_, err = local.writeTo(checksum, ctx.Err)
	return err == nil && checksum.Sum32() == c.checksum.Sum32()
}

// isKept leaves out pipes, sockets, and links that lead anywhere but to a file of the run.
func isKept(at location, entry fs.DirEntry) bool {
	if entry.IsDir() || entry.Type().IsRegular() {
		return true
	}
	info, err := at.root.Stat(at.name)
	return err == nil && info.Mode().IsRegular()
}

// walk visits a file, or a folder and then all in it, in the order of their names.
func (l location) walk(visit func(relative string, isDir bool) error) error {
	return fs.WalkDir(rootFS{l}, ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil || !isKept(l.join(relative), entry) {
			return err
		}
		return visit(relative, entry.IsDir())
	})
}

// rootFS differs from os.Root.FS in that names need not be UTF-8.
type rootFS struct{ top location }

func (r rootFS) Open(name string) (fs.File, error) { return r.top.join(name).open() }

func copyTree(from, to location, advance func() error) error {
	var dirs []location
	err := from.walk(func(relative string, isDir bool) error {
		target := to.join(relative)
		if isDir {
			dirs = append(dirs, target)
			return target.makeDir()
		}
		return from.join(relative).copyTo(func(content io.Reader, info fs.FileInfo) error {
			return target.write(content, fileMode|info.Mode()&0o111)
		}, advance)
	})
	for _, dir := range dirs {
		syncDir(dir)
	}
	return err
}

// isAmong reports whether one of the names that are in use already has a result's contents.
func isAmong(result location, archive *os.Root, names []string, advance func() error) bool {
	want, err := digestTree(result, advance)
	if err != nil {
		return false
	}
	for _, name := range names {
		if found, err := digestTree(location{archive, name}, advance); err != nil || found == want {
			return err == nil
		}
	}
	return false
}

func digestTree(top location, advance func() error) (string, error) {
	digest := sha256.New()
	err := top.walk(func(relative string, isDir bool) error {
		if fmt.Fprintf(digest, "%q%t", relative, isDir); isDir {
			return nil
		}
		size, err := top.join(relative).writeTo(digest, advance)
		fmt.Fprint(digest, size)
		return err
	})
	return string(digest.Sum(nil)), err
}

type pendingMove struct {
	draft location
	names []string
}

// publish gives drafts their names and lists those, or takes them back if one fails.
func publish(moves []pendingMove, list location, advance func() error) error {
	var published []location
	var kept []byte
	parents := map[location]bool{}
	for _, move := range moves {
		var to location
		err := advance()
		if err == nil {
			to, err = move.draft.renameToFirstFree(move.draft.root, move.names)
		}
		if err != nil {
			for _, result := range published {
				result.discard()
			}
			return err
		}
		published = append(published, to)
		if info, err := to.root.Lstat(to.name); err == nil {
			kept = fmt.Appendf(kept, "%s/%s\x00", stampOf(info), to.name)
		}
		for at := to; at.name != "."; at = at.parent() {
			parents[at.parent()] = true
		}
	}
	for dir := range parents {
		syncDir(dir)
	}
	// The results are safe, whatever becomes of their list.
	_ = list.root.WriteFile(list.name, kept, fileMode)
	return nil
}

// keptSuffix ends the name of the list of what one run has put into the archive.
const keptSuffix = ".kept"

// resultsDir holds a job's drafts and lists until its file is put away. It makes no archive.
func (s *share) resultsDir(jobID string) (location, error) {
	dir := s.settings.ArchivePath()
	if s.destinations[dir] == nil {
		if err := files.CheckMounted(dir); err != nil {
			return location{}, err
		}
	}
	archive, err := s.destination(dir)
	return location{archive, movingDir + "/" + jobID + ".results"}, err
}

// withdrawResults deletes what a job has made of part of its file, unless that has
// changed since, so that the results of the whole file get those names.
func (s *share) withdrawResults(jobID string) error {
	dir, err := s.resultsDir(jobID)
	if err != nil {
		return unlessAbsent(err)
	}
	lists, _ := fs.Glob(dir.root.FS(), dir.name+"/*"+keptSuffix)
	for _, list := range lists {
		kept, _ := dir.root.ReadFile(list)
		for entry := range strings.SplitSeq(string(kept), "\x00") {
			stamp, name, _ := strings.Cut(entry, "/")
			if info, err := dir.root.Lstat(name); err == nil && stampOf(info) == stamp {
				location{dir.root, name}.discard()
			}
		}
	}
	dir.discard()
	return nil
}
