package access

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/jobgate/jobgate/settings"
)

const bearerChallenge = `Bearer realm="jobgate"`

var (
	noToken     = &Refusal{Status: http.StatusUnauthorized, Reason: "this needs the admin token, as Authorization: Bearer TOKEN", challenge: bearerChallenge, routine: true}
	wrongToken  = &Refusal{Status: http.StatusUnauthorized, Reason: "the token is wrong", challenge: bearerChallenge}
	oldTicket   = &Refusal{Status: http.StatusUnauthorized, Reason: "the link has expired; enter the token from the file admin-token in data_dir", challenge: bearerChallenge}
	onlyMetrics = &Refusal{Status: http.StatusForbidden, Reason: "the metrics token can only read /metrics"}
)

// Operators are the holders of the admin token and of the metrics token.
type Operators struct {
	// Admins admits the admin token, and the sessions that were started with it.
	Admins *Guard
	// Scrapers admits those, and the metrics token.
	Scrapers *Guard
	// Logins admits the admin token, or a Ticket, in the field "token" of a posted form.
	Logins *Guard
	// Visitors admits anyone but other sites' pages.
	Visitors *Guard

	adminToken   func() string
	metricsToken string
	guesses      guesses
}

// NewOperators asks for the admin token on each request, since it can change. An
// empty token admits nobody.
func NewOperators(adminToken func() string, metricsToken string, site *Site, log *slog.Logger) *Operators {
	o := &Operators{adminToken: adminToken, metricsToken: metricsToken}
	o.Admins = newGuard(log, func(r *http.Request) (string, *Refusal) { return o.identify(r, onlyMetrics) }, site.Check)
	o.Scrapers = newGuard(log, func(r *http.Request) (string, *Refusal) { return o.identify(r, nil) }, site.Check)
	o.Logins = newGuard(log, func(r *http.Request) (string, *Refusal) {
		switch isSigned, isCurrent := verify(adminToken(), "ticket", r.PostFormValue("token")); {
		case isSigned && isCurrent:
			return "admin link", nil
		case isSigned:
			return "", oldTicket
		}
		return o.holderOf(r, r.PostFormValue("token"), onlyMetrics)
	}, site.Check)
	o.Visitors = NewGuard(log, site.Check)
	return o
}

// MetricsGuard is for the /metrics of a process that has no gateway. It admits the
// given admin token, which may be empty, and the metrics token of the settings.
func MetricsGuard(config *settings.Config, adminToken string, log *slog.Logger) *Guard {
	site := NewSite(config.Gateway.Hosts, config.Gateway.PublicURL)
	return NewOperators(func() string { return adminToken }, config.Gateway.MetricsToken, site, log).Scrapers
}

// identify tries the session first, because a proxy may add an Authorization of its own.
func (o *Operators) identify(r *http.Request, toScrapers *Refusal) (string, *Refusal) {
	if o.hasSession(r) {
		return "admin session", nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", noToken
	}
	return o.holderOf(r, token, toScrapers)
}

// holderOf gives toScrapers as the refusal for the metrics token.
func (o *Operators) holderOf(r *http.Request, token string, toScrapers *Refusal) (string, *Refusal) {
	// Tokens get pasted with a line end. An empty one must not match one that is not set.
	if token = strings.TrimSpace(token); token == "" {
		return "", noToken
	}
	const admin, metrics = 1, 0 // the later one wins if they are alike
	switch i, refusal := o.guesses.match(r, token, secretOf(o.metricsToken), secretOf(o.adminToken())); {
	case refusal != nil:
		return "", refusal
	case i == admin:
		return "admin token", nil
	case i == metrics:
		return "metrics token", toScrapers
	}
	return "", wrongToken
}
