// Package apiclient calls a gateway's JSON API. Its errors carry exit codes.
package apiclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/gateway/api"
)

// callTimeout is the gateway's own limit on a call.
const callTimeout = 2 * time.Minute

// Client is one gateway, and the token for it.
type Client struct {
	base               string
	token, tokenSource string
	http               *http.Client
}

// call returns the decoded answer.
func call[T any](ctx context.Context, c *Client, method, path string, query url.Values, body any) (reply T, err error) {
	answer, err := c.text(ctx, method, path, query, body)
	if err != nil {
		return reply, err
	} else if err := json.Unmarshal([]byte(answer), &reply); err != nil {
		return reply, fmt.Errorf("%s does not answer as a jobgate gateway does: %w", c.base, err)
	}
	return reply, nil
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	return call[T](ctx, c, http.MethodGet, path, query, nil)
}

// text returns the answer as it is.
func (c *Client) text(ctx context.Context, method, path string, query url.Values, body any) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := c.open(ctx, method, path, query, body)
	if err != nil {
		return "", err
	}
	defer answer.Close()
	content, err := io.ReadAll(answer)
	if err != nil {
		return "", c.unreachable(err)
	}
	return string(content), nil
}

func (c *Client) open(ctx context.Context, method, path string, query url.Values, body any) (io.ReadCloser, error) {
	var content bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&content)
		encoder.SetEscapeHTML(false) // or XML would grow past the limit on a request
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+api.Prefix+path, &content)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(errors.Unwrap(err))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

func (c *Client) unreachable(cause error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		cause = fmt.Errorf("%w\nIf you trust its issuer, name that with --ca-file", cause)
	}
	return exit.Unreachable.Errorf("cannot reach the gateway at %s: %w", c.base, cause)
}

func (c *Client) refusal(response *http.Response) error {
	const longest = 64 << 10
	var problem api.Problem
	_ = json.NewDecoder(io.LimitReader(response.Body, longest)).Decode(&problem)
	switch problem.Code {
	case "not_found":
		return exit.NotFound.Errorf("%s", problem.Message)
	case "invalid", "bad_id", "duplicate_id", "overlap", "limit":
		return exit.Refused.Errorf("%s", problem.Message)
	case "unauthorized", "forbidden":
		return exit.Denied.Errorf("%s refused the token from %s: %s", c.base, c.tokenSource, problem.Message)
	case "unavailable":
		return exit.Unreachable.Errorf("%s", problem.Message)
	case "":
		// A proxy answers so while the gateway behind it is down.
		return c.unreachable(errors.New(strings.TrimSpace("the answer is " + response.Status + " " + response.Header.Get("Location"))))
	}
	return fmt.Errorf("%s: %s", c.base, problem.Message)
}

// segment escapes dots too, since ".." can be the id of a plain Asynq task.
func segment(name string) string { return "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }
