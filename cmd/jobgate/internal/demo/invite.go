package demo

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/jobgate/jobgate/wsdl"
)

const curlOptions = `url = %q
header = "Content-Type: %s"
header = "SOAPAction: %s"
data = %q
noproxy = 127.0.0.1
silent
show-error
write-out = "\n"
`

// invite says how to call the server that stays.
func (s *scenario) invite(loginLink string) error {
	add, err := s.curl("AddJob", addRequest(s.jobs[0].jobSpec))
	if err != nil {
		return err
	}
	get, err := s.curl("GetJobInformation", getRequest(s.crashing.id))
	if err != nil {
		return err
	}
	fmt.Printf(`
The server stays up.

  Dashboard  %[7]s
  Service    %[1]s
  WSDL       %[1]s?wsdl
  Pictures   %[2]s

Point a WCF client at it, and add a job of the type %[3]s with the metadata
%[4]s. Or add one from another terminal,
and read the job that crashed:

  %[5]s
  %[6]s

Its log follows. Ctrl-C stops it and removes the folder.
`, s.client.URL, s.folder, jobType, s.jobs[0].jobSpec, add, get, loginLink)
	return nil
}

// curl saves a call in a file of curl's options, and returns the command that makes it.
func (s *scenario) curl(name string, request wsdl.Value) (string, error) {
	operation := s.client.Contract.Operation(name)
	message, err := operation.AppendRequest(nil, request)
	if err != nil {
		return "", err
	}
	options := fmt.Appendf(nil, curlOptions, s.client.URL, wsdl.ContentType, operation.Action, message)
	file := filepath.Join(s.folder, name)
	return `curl --config "` + file + `"`, os.WriteFile(file, options, 0o600)
}
