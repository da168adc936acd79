// Package contract reads a site's own WSDL, compares it with what jobgate serves,
// and expresses a site's WorkerService in jobgate's operations.
package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jobgate/jobgate/wsdl"
)

// fetchTimeout is for all the documents of a contract together.
const fetchTimeout = 30 * time.Second

// Read reads the WSDL at an http or https address, or else in a file.
func Read(ctx context.Context, where string) (*wsdl.Contract, error) {
	if scheme, _, _ := strings.Cut(strings.ToLower(where), "://"); scheme != "http" && scheme != "https" {
		return ReadFile(where)
	}
	home, err := url.Parse(where)
	if err != nil {
		return nil, fmt.Errorf("the address is no URL: %w", errors.Unwrap(err))
	}
	if home.RawQuery == "" && strings.HasSuffix(strings.ToLower(home.Path), ".svc") {
		home.RawQuery = "wsdl"
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("the documents did not arrive within %s", fetchTimeout))
	defer cancel()
	from := server{ctx, home, home.User}
	home.User = nil
	return read(from, home.String())
}

// ReadFile reads a saved WSDL, whose parts are in the files beside it. It uses no network.
func ReadFile(path string) (*wsdl.Contract, error) {
	return read(folder(filepath.Dir(path)), filepath.Clean(path))
}

// reader makes a contract from its documents.
type reader struct {
	library
	types map[*node]*wsdl.Type // nil while a type is being read
	sizes map[*wsdl.Type]int
}

func read(from origin, source string) (*wsdl.Contract, error) {
	r := &reader{
		library: library{origin: from, documents: map[string]*node{}, imported: definitions{}},
		types:   map[*node]*wsdl.Type{}, sizes: map[*wsdl.Type]int{},
	}
	root, err := r.loadWithImports(source)
	if err != nil {
		return nil, err
	}
	contract, err := r.service(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return contract, nil
}

func (r *reader) service(root *node) (*wsdl.Contract, error) {
	services := root.all(definitionsSpace, "service")
	if len(services) != 1 {
		return nil, fmt.Errorf("it has %d <wsdl:service> elements; give the document that has one, which a server sends for ?wsdl", len(services))
	}
	binding, err := r.binding(services[0])
	if err != nil {
		return nil, err
	}
	contract := &wsdl.Contract{Service: services[0].definedName(), Binding: binding.definedName(), PortType: binding.references["type"]}
	portType, err := r.find("portType", contract.PortType)
	if err != nil {
		return nil, err
	}
	for _, declaration := range portType.all(definitionsSpace, "operation") {
		operation, err := r.operation(declaration, binding)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", declaration.name(), err)
		}
		duplicate := slices.IndexFunc(contract.Operations, func(o *wsdl.Operation) bool { return o.Name == operation.Name || o.Action == operation.Action })
		if duplicate >= 0 {
			return nil, fmt.Errorf("%s: %w", operation.Name, unsupported("the same name or SOAPAction as "+contract.Operations[duplicate].Name))
		}
		contract.Operations = append(contract.Operations, operation)
	}
	return contract, nil
}

func unsupported(what string) error { return fmt.Errorf("jobgate cannot represent %s", what) }

// binding picks that of the service's port for SOAP 1.1.
func (r *reader) binding(service *node) (chosen *node, _ error) {
	for _, port := range service.all(definitionsSpace, "port") {
		if port.first(soapSpace, "address") == nil {
			continue
		}
		binding, err := r.find("binding", port.references["binding"])
		if err != nil {
			return nil, err
		}
		if chosen = cmp.Or(chosen, binding); chosen.references["type"] != binding.references["type"] {
			return nil, unsupported(fmt.Sprintf("two contracts in one service (%s and %s)", chosen.references["type"].Local, binding.references["type"].Local))
		}
	}
	if chosen == nil || chosen.first(soapSpace, "binding") == nil {
		return nil, unsupported("a service with no port for SOAP 1.1 (BasicHttpBinding)")
	}
	return chosen, nil
}

func (r *reader) operation(declaration, binding *node) (_ *wsdl.Operation, err error) {
	operation := &wsdl.Operation{Name: declaration.name()}
	if operation.Action, err = actionOf(operation.Name, binding); err != nil {
		return nil, err
	}
	input, output := declaration.first(definitionsSpace, "input"), declaration.first(definitionsSpace, "output")
	if input == nil || output == nil {
		return nil, unsupported("a one-way operation")
	}
	if operation.Request, err = r.wrapper(input); err != nil {
		return nil, err
	}
	if operation.Reply, err = r.wrapper(output); err != nil {
		return nil, err
	}
	for _, fault := range declaration.all(definitionsSpace, "fault") {
		detail, err := r.message(fault)
		if err != nil {
			return nil, err
		}
		operation.Faults = append(operation.Faults, detail)
	}
	return operation, nil
}

// actionOf also checks that the operation is bound as document/literal.
func actionOf(name string, binding *node) (string, error) {
	i := slices.IndexFunc(binding.children, func(n *node) bool { return n.is(definitionsSpace, "operation") && n.name() == name })
	if i < 0 {
		return "", fmt.Errorf("the binding %s does not have it", binding.name())
	}
	bound := binding.children[i]
	soap := cmp.Or(bound.first(soapSpace, "operation"), &node{})
	if cmp.Or(soap.attributes["style"], binding.first(soapSpace, "binding").attributes["style"]) == "rpc" {
		return "", unsupported("the rpc style")
	}
	for _, message := range bound.children {
		if header := message.first(soapSpace, "header"); header != nil {
			return "", unsupported("the SOAP header " + header.attributes["part"])
		}
		if body := message.first(soapSpace, "body"); body != nil && body.attributes["use"] == "encoded" {
			return "", unsupported("SOAP encoding")
		}
	}
	return soap.attributes["soapAction"], nil
}

func (r *reader) wrapper(use *node) (wsdl.Element, error) {
	element, err := r.message(use)
	if err == nil && element.Type.Kind != wsdl.KindRecord {
		err = unsupported("the body " + element.Name.Local + ", which is no wrapper of parameters")
	}
	return element, err
}

func (r *reader) message(use *node) (wsdl.Element, error) {
	message, err := r.find("message", use.references["message"])
	if err != nil {
		return wsdl.Element{}, err
	}
	parts := message.all(definitionsSpace, "part")
	if len(parts) != 1 || parts[0].references["element"].Local == "" {
		return wsdl.Element{}, unsupported("the message " + message.name() + ", which is not one element")
	}
	return r.globalElement(parts[0].references["element"])
}
