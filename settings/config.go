// Package settings reads config.yaml, JOBGATE_ variables and Workers.xml into
// plain structs whose values have been checked.
//
// A setting is one struct field. Its tags say all there is to know about it:
//
//	key      its name in config.yaml, from which its variable's name follows
//	xml      its name in Workers.xml
//	default  its value when it is not written, spelt as a user would
//	min max  its bounds, spelt likewise
//	as       a format that narrows its type, such as "path" or "size"
//	is       "required", or "secret" to keep its value out of errors and expand ${NAME} in it
//	unique   for a list, the field in which no two items may be alike
package settings

import (
	"log/slog"
	"net/netip"
)

// Config holds every setting. Load makes its paths absolute.
type Config struct {
	File        string   // the file that was read; empty if there was none
	DataDir     string   `key:"data_dir" as:"path" default:"data"`
	Redis       Redis    `key:"redis"`
	Log         Log      `key:"log"`
	Gateway     Gateway  `key:"gateway"`
	Limits      Limits   `key:"limits"`
	WorkersFile string   `key:"workers_file" as:"path"`
	Workers     *Workers `key:"workers" unique:"Name"` // inline or from WorkersFile; nil if there is neither
	Workerd     Workerd  `key:"workerd"`

	Schedules []Schedule `key:"schedules" unique:"Name"`
	Folders   []Folder   `key:"folders"`
	Retention Retention  `key:"retention"`
	Legacy    Legacy     `key:"legacy"`

	// SecretVariables names each ${NAME} in the daemon's own secrets and URLs. Those
	// in a handler's env are not among them, nor are the JOBGATE_ variables themselves.
	SecretVariables []string
}

// Log shapes jobgate's own log.
type Log struct {
	Level  slog.Level `key:"level" default:"info"`
	Format string     `key:"format" as:"log_format" default:"text"` // "text" or "json"
}

// Gateway holds the settings of the HTTP server.
type Gateway struct {
	Listen string `key:"listen" as:"listen" default:"127.0.0.1:8181"`
	// PublicURL is the address that clients see. It has no closing slash.
	PublicURL string `key:"public_url" as:"http_url"`
	// Hosts are the names, in lower case, that the gateway answers to besides
	// loopback names, IP literals, its own host name and that of PublicURL.
	// Refusing the rest guards against DNS rebinding.
	Hosts []string `key:"hosts" as:"host"`
	TLS   TLS      `key:"tls"`
	// TrustedProxies are the only peers whose X-Forwarded- headers count.
	TrustedProxies []netip.Prefix `key:"trusted_proxies"`
	// AdminToken is empty if the gateways are to use the one in the store.
	AdminToken string `key:"admin_token" as:"token" is:"secret"`
	// MetricsToken can only read /metrics.
	MetricsToken string `key:"metrics_token" as:"token" is:"secret"`
	// UTCTimes ends every time in a SOAP reply with Z, which .NET clients then show in UTC.
	UTCTimes      bool          `key:"utc_times" default:"false"`
	JobService    Service       `key:"job_service"`
	WorkerService WorkerService `key:"worker_service"`
}
