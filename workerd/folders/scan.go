package folders

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/backoff"
)

// stallDelays is how many times input_delay a writer may stall where that is likely
// or costly: before its first byte, and while its file is being put away.
const stallDelays = 10

// fileState is what shows of a file's contents from outside.
type fileState struct{ size, modified, changed int64 }

func stateOf(info fs.FileInfo) fileState {
	return fileState{info.Size(), info.ModTime().UnixNano(), changeTime(info)}
}

// stamp changes when a file is written to. It has whole seconds, in which
// machines agree whatever their protocol.
func (s fileState) stamp() string {
	return fmt.Sprintf("%d-%d", s.size, time.Unix(0, s.modified).Unix())
}

func stampOf(info fs.FileInfo) string { return stateOf(info).stamp() }

// candidate is a file that is ready to be taken, if it still looks the same.
type candidate struct {
	path  string
	state fileState
}

// observation is what the scans know of a path. The delay runs on this machine's
// clock, because a copy keeps an old modification time and a server's clock may be off.
type observation struct {
	state fileState
	since time.Time
	skip  string
	scan  int
}

// scanner belongs to a folder's scanning goroutine.
type scanner struct {
	*folder
	seen  map[string]*observation
	scans int
	debug bool
	ready []candidate
}

func (f *folder) keepScanning(ctx context.Context) {
	s := &scanner{
		folder: f, seen: map[string]*observation{}, debug: f.log.Enabled(ctx, slog.LevelDebug),
	}
	for ctx.Err() == nil {
		f.warn("cannot poll the folder, and will keep trying", s.scan(ctx))
		select {
		case <-f.scanned:
		default:
		}
		f.scanned <- s.ready
		backoff.Sleep(ctx, f.Poll)
	}
}

// scan leaves the ready files in s.ready, oldest first.
func (s *scanner) scan(ctx context.Context) error {
	s.ready = nil
	began := time.Now()
	share, err := s.open()
	if err != nil {
		return err
	}
	defer share.close()
	// No file is taken that would have nowhere to go.
	if err := share.checkDestinations(); err != nil {
		return err
	}
	entries, err := location{share.root, "."}.list()
	if err != nil {
		return err
	}
	if s.scans++; s.scans == 1 {
		s.log.Info("polling", "type", s.Type)
	}
	s.walk(ctx, share, "", entries)
	for path, seen := range s.seen {
		if seen.scan != s.scans {
			delete(s.seen, path)
		}
	}
	slices.SortFunc(s.ready, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.state.modified, b.state.modified), strings.Compare(a.path, b.path))
	})
	s.log.Debug("scanned", "ready", len(s.ready), "took", time.Since(began))
	return nil
}

func (s *scanner) walk(ctx context.Context, share *share, prefix string, entries []fs.DirEntry) {
	now := time.Now()
	for _, entry := range entries {
		path := prefix + entry.Name()
		switch why := s.unwanted(entry); {
		case why != "":
			s.skip(path, why)
		case !entry.IsDir():
			s.consider(path, entry, now)
		case ctx.Err() == nil:
			s.enter(ctx, share, path)
		}
	}
}

func (s *scanner) enter(ctx context.Context, share *share, path string) {
	const otherUse = "it is an archive, an error folder, data_dir or a folder that is polled on its own"
	if s.set.hasOtherUse(filepath.Join(s.Path, path)) {
		s.skip(path, otherUse)
		return
	}
	entries, err := location{share.root, path}.list()
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == movingDir }) {
		s.skip(path, otherUse)
		return
	}
	s.warn("cannot read a subfolder", unlessAbsent(err))
	s.walk(ctx, share, path+"/", entries)
}

var (
	// systemNames are what systems and file servers keep in folders, in lower case.
	systemNames = []string{
		// Windows, with its DFS and FRS replication
		"thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "recycler", "system volume information",
		"dfsrprivate", "do_not_remove_ntfrs_preinstall_directory", "ntfrs_preexisting___see_eventlog",
		// macOS and its file servers
		"icon\r", "__macosx", "network trash folder", "temporary items", "thevolumesettingsfolder", "thefindbycontentfolder",
		// Synology
		"@eadir", "@tmp", "@sharebin", "@sharesnap", "#recycle", "#snapshot",
		// QNAP
		"@recycle", "@recently-snapshot", "@transcode", "@__thumb", "network recycle bin",
		// NetApp over SMB, Buffalo, Netgear and Linux
		"~snapshot", "~snapsht", "trashbox", "recycle bin", "lost+found",
	}
	// systemPrefixes start hidden names (.zfs, .snapshot, .recycle, .stversions), Office's
	// lock files, Syncthing's drafts on Windows, and the snapshots that Samba shows.
	systemPrefixes = []string{".", "~$", "~syncthing~", "@gmt-"}
	// draftExtensions are those of files that their writers will rename.
	draftExtensions = []string{".tmp", ".part", ".partial", ".filepart", ".crdownload"}
)

// unwanted says why an entry is not taken or entered, however long it waits.
func (s *scanner) unwanted(entry fs.DirEntry) string {
	name := strings.ToLower(entry.Name())
	startsWith := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	endsIn := func(extension string) bool { return strings.HasSuffix(name, extension) }
	switch {
	case slices.ContainsFunc(systemPrefixes, startsWith) || slices.Contains(systemNames, name):
		return "its name is that of a hidden or system file"
	case entry.IsDir() && !s.Subfolders:
		return "it is a folder, and subfolders is off"
	case entry.IsDir():
		return ""
	case !entry.Type().IsRegular():
		return "it is a link, or else no regular file"
	case len(s.Extensions) > 0 && !slices.ContainsFunc(s.Extensions, endsIn):
		return "its extension is not in extensions"
	case len(s.Extensions) == 0 && slices.ContainsFunc(draftExtensions, endsIn):
		return "its extension is that of an unfinished file"
	}
	return ""
}

func (s *scanner) consider(path string, entry fs.DirEntry, now time.Time) {
	info, err := entry.Info()
	if err != nil {
		s.skip(path, err.Error())
		return
	}
	seen, state := s.observe(path), stateOf(info)
	if seen.state != state || seen.since.IsZero() {
		seen.state, seen.since = state, now
	}
	switch unchanged := now.Sub(seen.since); {
	case state.size == 0 && unchanged < stallDelays*s.InputDelay:
		s.skip(path, "it is empty, and has not been so for ten times input_delay")
	case unchanged < s.InputDelay:
		s.skip(path, "it has not been unchanged for input_delay")
	default:
		s.ready = append(s.ready, candidate{path, state})
	}
}

func (s *scanner) observe(path string) *observation {
	seen := s.seen[path]
	if seen == nil {
		seen = &observation{}
		s.seen[path] = seen
	}
	seen.scan = s.scans
	return seen
}

// skip logs a reason when it is new.
func (s *scanner) skip(path, why string) {
	if !s.debug {
		return
	}
	if seen := s.observe(path); seen.skip != why {
		seen.skip = why
		s.logSkip(path, why)
	}
}

func (f *folder) logSkip(path, why string) { f.log.Debug("skipped", "file", path, "why", why) }
