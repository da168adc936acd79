package settings

import (
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// wordFormats check a value that is a name, an address or the like, and return it in its usual form.
var wordFormats = map[string]func(trimmed string) (string, error){
	"name": parseName, "type_name": parseTypeName, "user_name": parseUserName, "token": parseToken,
	"listen": parseListen, "host": parseHost, "log_format": parseLogFormat,
	"http_url": parseHTTPURL, "gateway_url": parseGatewayURL, "redis_url": parseRedisURL,
}

// parseAs reads a value in the format that its "as" tag names.
func (b binder) parseAs(format, text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch format {
	case "command":
		return text, nil
	case "variable":
		return parseVariable(text)
	case "path":
		return b.parsePath(text)
	case "size":
		return parseSize(trimmed)
	case "memory":
		return parseMemory(trimmed)
	case "name", "type_name", "listen":
		if strings.Contains(text, "${") {
			return nil, errors.New("variables are expanded only in secrets and URLs; write the value itself, or set its JOBGATE_ variable")
		}
	}
	return wordFormats[format](trimmed)
}

func parseVariable(text string) (string, error) {
	name, _, found := strings.Cut(text, "=")
	if !found || name == "" || strings.ContainsFunc(name, unicode.IsSpace) {
		return "", errors.New("expected NAME=value, with no blank in the name")
	}
	return text, nil
}

func (b binder) parsePath(text string) (string, error) {
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("this has a control character; " + backslashHint)
	case text == "~" || strings.HasPrefix(text, "~/") || strings.Contains(text, "${"):
		return "", errors.New("~ and variables are not expanded; write the path in full")
	case filepath.VolumeName(text) != "" || (text != "" && os.IsPathSeparator(text[0])):
		// On Windows \jobs and D:jobs are not absolute, but not relative to the file either.
		return filepath.Abs(text)
	}
	return filepath.Join(b.folder, text), nil
}

func parseName(text string) (string, error) {
	if text == "" {
		return "", errors.New("the name is empty")
	}
	return text, nil
}

func parseTypeName(text string) (string, error) {
	if text == anyMachine {
		return "", errors.New("* can stand for machines, but job types are listed by name")
	}
	return parseName(text)
}

// parseMemory catches a number that was meant as megabytes, which would kill every job.
func parseMemory(text string) (int64, error) {
	size, err := parseSize(text)
	if 0 < size && size < 1<<20 {
		return 0, errors.New("no program runs in less than 1MiB; write the unit, as in 512MiB")
	}
	return size, err
}

func parseListen(text string) (string, error) {
	_, port, _ := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("expected an address and a port, such as 127.0.0.1:8181, or :8181 for every address")
	}
	return text, nil
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func parseHost(text string) (string, error) {
	host := strings.TrimSuffix(strings.ToLower(text), ".")
	if !hostName.MatchString(host) && net.ParseIP(host) == nil {
		return "", errors.New("expected one host name, such as jobs.example.com, with no scheme, port or *")
	}
	return host, nil
}

func parseHTTPURL(text string) (string, error) {
	parsed, err := url.Parse(text)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") ||
		parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("expected a URL such as https://jobs.example.com/base, with no user name or query")
	}
	return strings.TrimRight(text, "/"), nil
}

// A / or ? in a password moves the rest of it into the path or a parameter's
// name, which the Redis client would print in its errors.
var spiltPassword = regexp.MustCompile(`^[^?]*@|[?&][^=]*@`)

func parseGatewayURL(text string) (string, error) {
	if parsed, err := url.Parse(text); err == nil && !spiltPassword.MatchString(parsed.RequestURI()) {
		parsed.User = nil
		if _, err := parseHTTPURL(parsed.String()); err == nil {
			return text, nil
		}
	}
	return "", errors.New("expected a URL such as https://name:password@jobs.example.com:8181; write special characters in a password as %XX")
}

func parseRedisURL(text string) (string, error) {
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	if !slices.Contains([]string{"redis", "rediss", "unix"}, scheme) {
		return "", errors.New("expected a URL that starts with redis://, rediss:// or unix://")
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Fragment != "" || (parsed.Host != "" && spiltPassword.MatchString(parsed.RequestURI())) {
		return "", errors.New("expected a URL such as redis://:password@host:6379/0; write special characters in a password as %XX")
	}
	return text, nil
}

func parseLogFormat(text string) (string, error) {
	format := strings.ToLower(text)
	if format != "text" && format != "json" {
		return "", errors.New("expected text or json")
	}
	return format, nil
}
