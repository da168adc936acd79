package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Linux lists children by thread, and gives adopted orphans to the main thread.
// Keeping other goroutines off that thread keeps the children they start off
// its list, so that an empty list proves that a job has left nothing behind.
func init() { runtime.LockOSThread() }

// reapPause is the longest that an orphan stays a zombie.
const reapPause = 200 * time.Millisecond

// adoption makes this process the parent of its orphaned descendants for as
// long as any supervisor exists.
var adoption struct {
	sync.Mutex
	supervisors int
	stop        context.CancelFunc
	reaper      sync.WaitGroup
}

func startAdopting() error {
	adoption.Lock()
	defer adoption.Unlock()
	if adoption.supervisors == 0 {
		// Ids from the /proc of another namespace would name the wrong processes.
		if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
			return fmt.Errorf("/proc does not show this process as %d; mount one for its PID namespace", os.Getpid())
		}
		if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
			return fmt.Errorf("cannot become a subreaper: %w", err)
		}
		_, _ = mainThreadChildren() // now, while descriptors are not short
		var ctx context.Context
		ctx, adoption.stop = context.WithCancel(context.Background())
		adoption.reaper.Go(func() { reapUntilDone(ctx) })
	}
	adoption.supervisors++
	return nil
}

func stopAdopting() error {
	adoption.Lock()
	defer adoption.Unlock()
	if adoption.supervisors--; adoption.supervisors > 0 {
		return nil
	}
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
	adoption.stop()
	adoption.reaper.Wait()
	reapOrphans()
	return err
}

// candidates lists the processes that may be the tree's though no member leads to
// them.
func (t *tree) candidates() []int { return orphans() }

// listing guards the position in mainThreadChildren.
var listing sync.Mutex

// orphans lists the adopted children. A few others may be among them, such as
// those that the main goroutine has started.
func orphans() []int {
	var children []int
	if file, err := mainThreadChildren(); err == nil {
		listing.Lock()
		list, _ := io.ReadAll(io.NewSectionReader(file, 0, 1<<30))
		listing.Unlock()
		children = numbers(strings.Fields(string(list)))
	} else {
		children = childrenByTable()(os.Getpid())
	}
	return withoutMainProcesses(children)
}

// reapUntilDone sleeps until a child dies. It stops listening during its pause,
// so that a stream of short jobs does not pay for a wake-up each.
func reapUntilDone(ctx context.Context) {
	deaths := make(chan os.Signal, 1)
	for ctx.Err() == nil {
		signal.Notify(deaths, syscall.SIGCHLD)
		reapOrphans()
		select {
		case <-deaths:
		case <-ctx.Done():
		}
		signal.Stop(deaths)
		select {
		case <-time.After(reapPause):
		case <-ctx.Done():
		}
	}
}

// reapOrphans never waits for just any child, which would steal the exit status
// of one that another part of this program has started.
func reapOrphans() {
	dead := slices.DeleteFunc(orphans(), func(pid int) bool { return !hasEnded(pid, unix.WNOHANG) })
	if len(dead) == 0 {
		return
	}
	spawning.Lock()
	dead = withoutMainProcesses(dead)
	spawning.Unlock()
	awaited := awaitedChildren()
	for _, pid := range dead {
		if e, exists := inspect(pid); exists && !awaited[pid] {
			t := ownerOf(e)
			t.mu.Lock()
			t.reap(pid, syscall.WNOHANG)
			t.mu.Unlock()
		}
	}
}

// ownerOf returns the tree to charge for an orphan, or a blank one.
func ownerOf(e entry) *tree {
	m := markOf(e)
	for _, value := range trees.Range {
		if t := value.(*tree); t.pid == e.session || t.hasMark(m) {
			return t
		}
	}
	return &tree{}
}

// awaitedChildren are those that this program holds a pidfd for, as os/exec
// does until Wait is called.
func awaitedChildren() map[int]bool {
	awaited := map[int]bool{}
	for _, fd := range numberedEntries("/proc/self/fd") {
		if target, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd)); strings.Contains(target, "pidfd") {
			info, _ := os.ReadFile(fmt.Sprintf("/proc/self/fdinfo/%d", fd))
			pid, _ := strconv.Atoi(wordAfter(info, "\nPid:"))
			awaited[pid] = true
		}
	}
	return awaited
}
