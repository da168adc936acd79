package gateway

import (
	"net/http"
	"path"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/jobgate/jobgate/gateway/access"
	"github.com/jobgate/jobgate/gateway/access/login"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/gateway/audit"
	"github.com/jobgate/jobgate/gateway/dashboard"
	"github.com/jobgate/jobgate/gateway/metrics"
	"github.com/jobgate/jobgate/gateway/monitor"
	"github.com/jobgate/jobgate/gateway/probes"
	"github.com/jobgate/jobgate/gateway/soap"
	"github.com/jobgate/jobgate/gateway/workerservice"
	"github.com/jobgate/jobgate/tasks"
	"github.com/jobgate/jobgate/tasks/admin"
)

const monitorPrefix = "/asynq/"

// router puts SOAP before the rest, since a service answers under any folder.
type router struct {
	proxies access.Proxies
	cutover *cutover
	soap    *soap.Server
	rest    *http.ServeMux
}

func (g *Gateway) routes(store *tasks.Store, adminToken func() string, collectors []prometheus.Collector) http.Handler {
	config, log := g.config.Gateway, g.log
	site := access.NewSite(config.Hosts, config.PublicURL)
	clients, workers := access.Clients(config.JobService, site, log), access.Workers(config.WorkerService.Service, site, log)
	workerService := workerservice.New(g.stopping, store, workers, clients.Or(workers))
	services := soap.NewServer(g.config, log, soap.JobService(store, clients, log), workerService)
	g.adopt = func(site workerservice.SiteContract) {
		services.Replace(workerservice.ForSite(workerService, site, store))
	}

	operators := access.NewOperators(adminToken, config.MetricsToken, site, log)
	pages, requests := dashboard.Handler(), metrics.NewRequests()
	rest := http.NewServeMux()
	probes.Mount(rest, admin.Of(store).Ready, g.stopping.Done())
	login.Mount(rest, operators, pages)
	rest.Handle("GET /{$}", behind(operators.Admins, login.Refuse, pages))
	rest.Handle("GET /static/", behind(operators.Admins, login.Refuse, pages))
	jsonAPI := api.New(g.stopping, store, g.config.Limits.Request, log)
	rest.Handle(api.Prefix+"/", behind(operators.Admins, refuseInJSON, jsonAPI))
	rest.Handle(api.Prefix+"/events", behind(operators.Admins, refuseInJSON, operators.WhileValid(jsonAPI)))
	rest.Handle(monitorPrefix, behind(operators.Admins, login.Refuse, monitor.Handler(store, log)))
	rest.Handle("GET /metrics", behind(operators.Scrapers, login.Refuse, metrics.Handler(store, append(collectors, requests)...)))
	return requests.Measure(&router{config.TrustedProxies, &g.cutover, services, rest})
}

func (router *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if router.cutover.loops(r) {
		http.Error(w, "legacy.url must name the old server, not a gateway in front of it", http.StatusLoopDetected)
		return
	}
	r = router.proxies.Resolve(r)
	// Escaped, since the id of a plain Asynq task is any text: "a//b", or "JobService.svc".
	p := r.URL.EscapedPath()
	hasID := strings.HasPrefix(p, api.Prefix+"/jobs/") || strings.HasPrefix(p, monitorPrefix)
	if !hasID && router.soap.Serve(w, router.cutover.divert(r)) {
		return
	}
	// ServeMux would redirect such a path, and a redirected POST loses its body.
	if strings.Contains(p, "//") || p != "/" && strings.TrimSuffix(p, "/") != path.Clean(p) {
		http.NotFound(w, r)
		return
	}
	// A page on another port of this host has the session's cookie sent along. It may
	// neither frame an answer nor load it as a script or a picture.
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	router.rest.ServeHTTP(w, r)
}

// behind passes on whom a guard admits, named for the log of changes.
func behind(guard *access.Guard, refuse func(http.ResponseWriter, *http.Request, *access.Refusal), next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, refusal := guard.Admit(w, r)
		if refusal != nil {
			refuse(w, r, refusal)
			return
		}
		next.ServeHTTP(w, r.WithContext(audit.WithCaller(r.Context(), caller)))
	}
}

func refuseInJSON(w http.ResponseWriter, _ *http.Request, refusal *access.Refusal) {
	code := "forbidden"
	if refusal.Status == http.StatusUnauthorized {
		code = "unauthorized"
	}
	api.Refuse(w, refusal.Status, code, refusal.Reason)
}
