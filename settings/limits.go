package settings

import "github.com/jobgate/jobgate/tasks"

// Limits bound what callers can send and store.
type Limits struct {
	tasks.Limits
	Request  int `key:"request" as:"size" default:"32MiB" min:"1"`
	XMLDepth int `key:"xml_depth" default:"64" min:"1"`
	// Connections is for each gateway, and for workerd.listen. Past it, a new one displaces an idle or stalled one.
	Connections int `key:"connections" default:"4096" min:"8"`
}

// storeLimits lends its tags to tasks.Limits, whose defaults are tasks.DefaultLimits.
type storeLimits struct {
	Metadata   int `key:"metadata" as:"size" min:"1"`
	Batch      int `key:"batch" min:"1"`
	TypeLength int `key:"type_length" min:"1"`
	Types      int `key:"types" min:"1"`
	UserToken  int `key:"user_token" as:"size" min:"1"`
	Messages   int `key:"messages" as:"size" min:"1"`
}
