package monitor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/hibiken/asynqmon"

	"github.com/jobgate/jobgate/tasks"
)

const (
	// maxPageSize is the largest that the front end offers.
	maxPageSize = 100
	// payloadShown keeps rows readable and replies small.
	payloadShown = 1000
)

// readPaths are all that reaches asynqmon. Its /metrics, which relays queries to
// a Prometheus server without escaping them, is not among them.
var readPaths = []string{
	"/queues", "/queues/{queue}", "/queues/{queue}/{list}", "/queues/{queue}/tasks/{task}",
	"/queues/{queue}/groups/{group}/aggregating_tasks", "/queue_stats",
	"/servers", "/scheduler_entries", "/scheduler_entries/{entry}/enqueue_events", "/redis_info",
}

// sharedClient gives asynqmon the store's connections, however they were made.
type sharedClient struct{ store *tasks.Store }

func (c sharedClient) MakeRedisClient() any { return c.store.Redis() }

func newReader(store *tasks.Store) operation {
	// Its routes take milliseconds to compile. It is never closed, as that would close the store.
	stock := sync.OnceValue(func() http.Handler {
		return asynqmon.New(asynqmon.Options{
			RootPath: root, RedisConnOpt: sharedClient{store}, ReadOnly: true,
			PayloadFormatter: asynqmon.PayloadFormatterFunc(preview), ResultFormatter: asynqmon.ResultFormatterFunc(preview),
		})
	})
	return func(_ http.ResponseWriter, r *http.Request) (any, error) {
		inner, err := stockRequest(r)
		if err != nil {
			return nil, err
		}
		answer := httptest.NewRecorder()
		stock().ServeHTTP(answer, inner)
		if answer.Code >= http.StatusBadRequest {
			return nil, &refusal{answer.Code, strings.TrimSpace(answer.Body.String())}
		}
		var reply any
		if json.Unmarshal(answer.Body.Bytes(), &reply) != nil {
			// asynqmon answers a path that it does not know with its start page.
			return nil, fmt.Errorf("%w: asynqmon cannot show %.200s", errNoRoute, inner.URL.Path)
		}
		return withAliases("", reply), nil
	}
}

// stockRequest has the real names in its path, and a checked page.
func stockRequest(r *http.Request) (*http.Request, error) {
	query := url.Values{}
	// A size or page of 0 or less would make Redis return a whole list.
	for name, most := range map[string]int{"size": maxPageSize, "page": math.MaxInt32 / maxPageSize} {
		if text := r.URL.Query().Get(name); text != "" {
			if n, err := strconv.Atoi(text); err != nil || n < 1 || n > most {
				return nil, fmt.Errorf("%w: %s must be from 1 to %d", tasks.ErrInvalid, name, most)
			}
			query.Set(name, text)
		}
	}
	segments := strings.Split(r.URL.Path, "/")
	for i, segment := range segments {
		segments[i] = realName(segment)
	}
	return &http.Request{Method: http.MethodGet, URL: &url.URL{Path: strings.Join(segments, "/"), RawQuery: query.Encode()}}, nil
}

// preview replaces asynqmon's formatter, to which any line break is "non-printable bytes".
func preview(_ string, payload []byte) string {
	if len(payload) <= payloadShown {
		return string(payload)
	}
	return fmt.Sprintf("%s… (%d bytes in all)", bytes.ToValidUTF8(payload[:payloadShown], nil), len(payload))
}
