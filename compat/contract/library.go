package contract

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jobgate/jobgate/wsdl"
)

// The limits of one contract's documents. Real ones are a hundredth of that.
const (
	mostDocuments = 200
	mostBytes     = 8 << 20
)

// origin is where documents come from: a server or a folder.
type origin interface {
	// locate gives the source that an import means, or "" if it is not to be followed.
	locate(importer, location string) (source string, err error)
	open(source string) (io.ReadCloser, error)
	// others are the documents that may hold what no import led to.
	others() (sources []string, err error)
}

// key names a definition, such as a message or a type.
type key struct {
	kind string
	wsdl.Name
}

type definitions map[key][]*node

// library finds definitions in the documents of one contract.
type library struct {
	origin
	documents map[string]*node // by source
	bytes     int
	imported  definitions
	beside    definitions // nil until it is needed
	damaged   []string    // the errors of the documents beside
}

func (l *library) load(source string) (*node, error) {
	if len(l.documents) == mostDocuments {
		return nil, fmt.Errorf("there are more than %d documents", mostDocuments)
	}
	l.documents[source] = nil
	body, err := l.open(source)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	raw, err := io.ReadAll(io.LimitReader(body, int64(mostBytes-l.bytes)+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if l.bytes += len(raw); l.bytes > mostBytes {
		return nil, fmt.Errorf("%s: the documents are larger than %d MiB in all", source, mostBytes>>20)
	}
	root, err := parse(raw, source)
	if root != nil && !root.describesService() {
		return nil, fmt.Errorf("%s is no WSDL 1.1 or schema document: it starts with <%s> in the namespace %q", source, root.Local, root.Space)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	l.documents[source] = root
	return root, nil
}

// loadWithImports adds a document, and those that it leads to, to the imported ones.
func (l *library) loadWithImports(source string) (*node, error) {
	root, err := l.load(source)
	if err != nil {
		return nil, err
	}
	for _, location := range l.imported.add(root) {
		next, err := l.locate(source, location)
		if _, loaded := l.documents[next]; err == nil && next != "" && !loaded {
			_, err = l.loadWithImports(next)
		}
		if err != nil {
			return nil, err
		}
	}
	return root, nil
}

// add notes what a document defines, and returns the locations that it imports.
func (d definitions) add(holder *node) (locations []string) {
	for _, n := range holder.children {
		switch kind := n.Local; kind {
		case "types", "schema":
			locations = append(locations, d.add(n)...)
		case "import", "include":
			if location := cmp.Or(n.attributes["location"], n.attributes["schemaLocation"]); location != "" {
				locations = append(locations, location)
			}
		default:
			if kind == "complexType" || kind == "simpleType" {
				kind = "type"
			}
			k := key{kind, n.definedName()}
			d[k] = append(d[k], n)
		}
	}
	return locations
}

func (n *node) definedName() wsdl.Name {
	return wsdl.Name{Space: n.inherited("targetNamespace"), Local: n.name()}
}

func (l *library) find(kind string, name wsdl.Name) (*node, error) {
	found := l.imported[key{kind, name}]
	if len(found) == 0 {
		if err := l.loadOthers(); err != nil {
			return nil, err
		}
		found = l.beside[key{kind, name}]
	}
	if len(found) == 0 {
		missing := fmt.Sprintf("no document defines the %s %s of the namespace %q; save each imported document beside the WSDL, or use ?singleWsdl",
			kind, name.Local, name.Space)
		return nil, errors.New(strings.Join(append([]string{missing}, l.damaged...), "; "))
	}
	for _, other := range found[1:] {
		if !other.equal(found[0]) {
			return nil, fmt.Errorf("%s and %s define the %s %s differently; give each service's files a folder of their own",
				found[0].source, other.source, kind, name.Local)
		}
	}
	return found[0], nil
}

func (l *library) loadOthers() error {
	if l.beside != nil {
		return nil
	}
	sources, err := l.others()
	if err != nil {
		return err
	}
	l.beside = definitions{}
	for _, source := range sources {
		if _, loaded := l.documents[source]; loaded {
			continue
		}
		root, err := l.load(source)
		switch {
		case err == nil:
			l.beside.add(root)
		case l.bytes > mostBytes || len(l.documents) == mostDocuments:
			return err
		default:
			l.damaged = append(l.damaged, err.Error())
		}
	}
	return nil
}
