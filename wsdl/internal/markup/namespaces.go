package markup

// namespaces holds the prefixes in force. A map, rather than a search of the
// open elements, keeps a look-up constant however many are declared.
type namespaces struct {
	spaces   map[string]string
	shadowed []binding // what each declaration replaced

	firstShadowed [6]binding
}

type binding struct{ prefix, space string }

func (n *namespaces) init() {
	n.spaces, n.shadowed = map[string]string{}, n.firstShadowed[:0]
}

func (n *namespaces) count() int { return len(n.shadowed) }

func (n *namespaces) declare(prefix, space string) {
	n.shadowed = append(n.shadowed, binding{prefix, n.spaces[prefix]})
	n.spaces[prefix] = space
}

// restore undoes the declarations made since count returned the given number.
func (n *namespaces) restore(count int) {
	for i := len(n.shadowed) - 1; i >= count; i-- {
		if old := n.shadowed[i]; old.space == "" {
			delete(n.spaces, old.prefix)
		} else {
			n.spaces[old.prefix] = old.space
		}
	}
	n.shadowed = n.shadowed[:count]
}

func (n *namespaces) lookUp(prefix string) (space string, declared bool) {
	if space = reservedSpace(prefix); space == "" {
		space = n.spaces[prefix]
	}
	return space, space != "" || prefix == ""
}

func reservedSpace(prefix string) string {
	switch prefix {
	case "xml":
		return "http://www.w3.org/XML/1998/namespace"
	case "xmlns":
		return "http://www.w3.org/2000/xmlns/"
	}
	return ""
}
