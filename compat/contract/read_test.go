package contract_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/jobgate/jobgate/compat/contract"
	"github.com/jobgate/jobgate/gateway/gatewaytest"
	"github.com/jobgate/jobgate/wsdl"
)

func TestOurOwnDocumentsReadBack(t *testing.T) {
	g := gatewaytest.Start(t)
	for address, served := range map[string]*wsdl.Contract{
		g.JobService: wsdl.JobService(wsdl.JobProcessor), g.JobService + "/Cloud": wsdl.JobService(wsdl.Cloud),
		g.WorkerService: wsdl.WorkerService(wsdl.JobProcessor), g.WorkerService + "/Cloud": wsdl.WorkerService(wsdl.Cloud),
	} {
		assert.Equal(t, served, mustRead(t, address+"?wsdl"))
		single := mustRead(t, address+"?singleWsdl")
		assert.Equal(t, served.Operations, single.Operations)
		assert.Equal(t, contract.Report{Service: served.Service.Local, Differences: []contract.Difference{},
			Family: map[bool]wsdl.Family{false: wsdl.JobProcessor, true: wsdl.Cloud}[strings.HasSuffix(address, "Cloud")],
		}, contract.Compare(single, load(t, "bare").Gateway.WorkerService))
	}
}

func TestAnAdoptedContractReadsBackFromTheGateway(t *testing.T) {
	for _, site := range []string{"bare", "nested"} {
		config := load(t, site)
		assert.Equal(t, mustRead(t, config.Gateway.WorkerService.WSDL), mustRead(t, serve(t, config).WorkerService), site)
	}
}

// saveAll saves documents under the names that a browser gives them.
func saveAll(t *testing.T, folder string, c *wsdl.Contract, resave func(string) string) (root string) {
	for i, query := range []string{"xsd=xsd0", "xsd=xsd1", "xsd=xsd2", "xsd=xsd3", "xsd=xsd4", "wsdl=wsdl0", "wsdl=wsdl1", "wsdl"} {
		root = save(t, folder, fmt.Sprintf("%s (%d).svc", c.Service.Local, i), resave(document(c, query)))
	}
	return root
}

func TestSavedPartsAreFoundByNamespace(t *testing.T) {
	served := wsdl.JobService(wsdl.JobProcessor)
	for name, resave := range map[string]func(string) string{
		"as served": strings.Clone,
		"BOM, CRLF": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
		"windows-1252, as declared": func(s string) string {
			return `<?xml version="1.0" encoding="windows-1252"?>` + "<!-- \xa9 -->" + strings.SplitN(s, "\n", 2)[1]
		},
		"long, with letters beyond ASCII": func(s string) string {
			comment := "<!--" + strings.Repeat("ü", 40_000) + "-->"
			return s + strings.Repeat(" ", 1-len(s)%2) + comment // an odd offset, so that 64 KiB end within a letter
		},
		"copied from a browser": func(s string) string {
			return "This XML file has no style information.\n" + strings.SplitN(s, "\n", 2)[1]
		},
	} {
		folder := t.TempDir()
		save(t, folder, "photo.png", "\x89PNG\x00<")
		assert.Equal(t, served, mustRead(t, saveAll(t, folder, served, resave)), name)
	}
}

func TestTroubleWithSavedPartsIsNamed(t *testing.T) {
	folder := t.TempDir()
	root := saveAll(t, folder, wsdl.JobService(wsdl.JobProcessor), strings.Clone)
	fails := func(path, want string) {
		t.Helper()
		_, err := contract.ReadFile(path)
		require.ErrorContains(t, err, want)
	}
	data := filepath.Join(folder, "JobService (2).svc")
	fails(data, "give the document that has one")

	duplicate := save(t, folder, "copy.xsd", text(t, data))
	mustRead(t, root)
	save(t, folder, "copy.xsd", strings.ReplaceAll(text(t, data), "UserToken", "Owner"))
	fails(root, "define the type AddJobRequest differently")

	save(t, folder, "copy.xsd", text(t, data)[:2000])
	require.NoError(t, os.Remove(data))
	fails(root, "no document defines the type AddJobRequest")
	fails(root, duplicate+": XML syntax error")
}

func TestWhatCannotBeRepresentedIsNamed(t *testing.T) {
	const priority = `<xs:element name="Priority" type="xs:int"/>`
	for want, change := range map[string][]string{
		"Priority: jobgate cannot represent xs:anyType":       {`"Priority" type="xs:int"`, `"Priority" type="xs:anyType"`},
		"Job, which contains itself":                          {`"Priority" type="xs:int"`, `"Priority" type="tns:Job"`},
		"NextJobResult: jobgate cannot represent <xs:choice>": {priority, "<xs:choice/>"},
		"a repeated member beside others (at Priority)":       {`name="Priority"`, `name="Priority" maxOccurs="9"`},
		"two members named Id":                                {`name="Priority"`, `name="Id"`},
		"[Flags]":                                             {priority, `<xs:element name="F"><xs:simpleType><xs:list/></xs:simpleType></xs:element>`},
		"Ping: jobgate cannot represent a one-way":            {`<wsdl:output message="tns:IFarm_Ping_OutputMessage"/>`, ""},
		"the rpc style":                                       {`style="document"`, `style="rpc"`},
		"the SOAP header Key":                                 {`<soap:body use="literal"/>`, `<soap:header part="Key"/>`},
		"no port for SOAP 1.1":                                {"wsdl/soap/", "wsdl/soap12/"},
		"same name or SOAPAction as Done":                     {"IFarm/Fail", "IFarm/Done"},
		`the prefix of "xz:int"`:                              {"xs:int", "xz:int"},
		"nested more than 64 deep":                            {priority, strings.Repeat("<a>", 100)},
		"larger than 8 MiB":                                   {priority, strings.Repeat(" ", 8<<20)},
		"it starts with <html>":                               {"<wsdl:definitions", "<html"},
	} {
		_, err := contract.ReadFile(edited(t, text(t, bareWSDL), change...))
		assert.ErrorContains(t, err, want)
	}
}

func TestTypesThatDoubleAtEachLevelAreRefused(t *testing.T) {
	types := `<xs:complexType name="T40"/>`
	for i := range 40 {
		types += fmt.Sprintf(`<xs:complexType name="T%d"><xs:sequence><xs:element name="a" type="tns:T%d"/><xs:element name="b" type="tns:T%[2]d"/></xs:sequence></xs:complexType>`, i, i+1)
	}
	const job = `<xs:complexType name="Job">`
	_, err := contract.ReadFile(edited(t, text(t, bareWSDL), job, types+job, `"Priority" type="xs:int"`, `"Priority" type="tns:T0"`))
	require.ErrorContains(t, err, "more than 2000 members")
}

func TestOnlyTheGivenServerIsAsked(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	importing, _ := wsdl.JobService(wsdl.JobProcessor).Document(other.URL, "wsdl")
	given := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/imports":
			_, _ = w.Write(importing)
		case r.URL.Path == "/redirects":
			http.Redirect(w, r, other.URL, http.StatusFound)
		default:
			fmt.Fprintf(w, `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/"><import location="%sx"/></definitions>`, r.URL.Path)
		}
	}))
	defer given.Close()

	for path, want := range map[string]string{"/imports": "another origin", "/redirects": "another origin", "/endless": "more than 200 documents"} {
		_, err := contract.Read(t.Context(), strings.Replace(given.URL, "//", "//me:secret@", 1)+path)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
	_, err := contract.Read(t.Context(), given.URL)
	require.ErrorContains(t, err, "HTTP 401")
	_, err = contract.ReadFile(edited(t, string(importing)))
	require.ErrorContains(t, err, "no document defines the binding")
	assert.False(t, strayed.Load())
}
