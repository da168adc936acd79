package workerservice

import (
	"context"

	"github.com/jobgate/jobgate/gateway/soap"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/wsdl"
)

// SiteContract is a site's own WorkerService, expressed in jobgate's operations.
type SiteContract interface {
	Contract() *wsdl.Contract
	// Handlers makes those of the site's operations from jobgate's own. holder
	// names the machine that has a job, or gives "".
	Handlers(own map[string]soap.Handler, holder func(ctx context.Context, id string) (string, error)) map[string]soap.Handler
}

// ForSite puts a site's contract in the place of jobgate's own. That one stays for the
// calls of a wsdl.Client, and so for daemons with a gateway_url.
func ForSite(own soap.Service, site SiteContract, store *tasks.Store) soap.Service {
	adopted := own
	adopted.Own = &own
	adopted.Contracts = map[string]*wsdl.Contract{"": site.Contract()}
	adopted.Handlers = site.Handlers(own.Handlers, func(ctx context.Context, id string) (string, error) {
		job, err := store.Get(ctx, id)
		if err != nil || job.Worker == nil {
			return "", soap.UnlessNotFound(err)
		}
		return *job.Worker, nil
	})
	return adopted
}
