//go:build unix

package process

import "os"

// entry is one process, as the system's table shows it.
type entry struct {
	pid, parent, session int
	// started tells the process from a later one with the same id.
	started uint64
	zombie  bool
}

// kill signals the process only if its id is still its own. On Linux,
// FindProcess pins the id from the check to the signal.
func (e entry) kill() {
	handle, err := os.FindProcess(e.pid)
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it cannot fail on Unix
	if now, exists := inspect(e.pid); exists && now.started == e.started {
		_ = handle.Kill()
	}
}

// childrenByTable reads the whole process table once, and answers from that.
func childrenByTable() func(parent int) []int {
	children := map[int][]int{}
	for _, pid := range allProcesses() {
		if e, exists := inspect(pid); exists {
			children[e.parent] = append(children[e.parent], pid)
		}
	}
	return func(parent int) []int { return children[parent] }
}

// memberSet remembers the members of a tree, by id and start time, from one search
// to the next. So a process once seen stays a member when its parent dies.
type memberSet map[int]uint64

// maxListings bounds a search while new processes keep coming.
const maxListings = 8

// search returns the candidates that belong, and all of their descendants.
//
// It lists the candidates until no new one shows, and at least twice: a process
// that ends while it is looked at leaves its children behind, and a listing can
// skip an entry when its neighbour goes.
func (f *memberSet) search(candidates func() []int, belongs func(entry) bool) []entry {
	var members []entry
	seen := map[int]bool{}
	for listing := range maxListings {
		before := len(seen)
		for _, pid := range candidates() {
			if seen[pid] {
				continue
			}
			seen[pid] = true
			if e, exists := inspect(pid); exists && (f.has(e) || belongs(e)) {
				members = append(members, e)
			}
		}
		if listing > 0 && len(seen) == before {
			break
		}
	}
	if len(members) == 0 {
		return nil
	}
	return f.addDescendants(members)
}

func (f *memberSet) has(e entry) bool {
	started, known := (*f)[e.pid]
	return known && started == e.started
}

func (f *memberSet) addDescendants(members []entry) []entry {
	*f = memberSet{}
	for _, e := range members {
		(*f)[e.pid] = e.started
	}
	children := childLister()
	for i := 0; i < len(members); i++ {
		for _, pid := range children(members[i].pid) {
			e, exists := inspect(pid)
			if !exists || f.has(e) {
				continue
			}
			// Any other parent would mean that the id has been reused.
			if _, member := (*f)[e.parent]; member || e.parent == os.Getpid() {
				(*f)[pid] = e.started
				members = append(members, e)
			}
		}
	}
	return members
}

func pidsOf(entries []entry) (pids []int) {
	for _, e := range entries {
		pids = append(pids, e.pid)
	}
	return pids
}
