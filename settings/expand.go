package settings

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	// reference matches $${, ${NAME}, and any other ${, which is a mistake.
	reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)
	// foreignReference matches a whole value that some other tool was meant to replace:
	// a shell, PowerShell, Kubernetes, cmd.exe or a template engine.
	foreignReference = regexp.MustCompile(`^(\$[A-Z_][A-Z\d_]*|(?i:\$env:)\w+|\$\(\w+\)|%[A-Za-z_]\w*%|\{\{.*\}\})$`)
	// These match the part of a URL that follows a reference in its credentials, and that precedes one in its query.
	restOfCredentials = regexp.MustCompile(`^[^/?]*@`)
	startOfParameter  = regexp.MustCompile(`\?.*=[^&]*$`)
)

func (f field) isURL() bool { return strings.HasSuffix(f.tag.Get("as"), "url") }

// expand replaces each ${NAME} in a secret or a URL. What a variable holds is not expanded again.
func (b binder) expand(f field, text string) (string, error) {
	if f.tag.Get("is") != "secret" && !f.isURL() {
		return text, nil
	}
	if foreignReference.MatchString(strings.TrimSpace(text)) {
		return "", errors.New("this looks like a variable, but only ${NAME} is replaced; if it really is the value, put it in a variable and write ${NAME}")
	}
	var expanded strings.Builder
	done := 0
	for _, span := range reference.FindAllStringSubmatchIndex(text, -1) {
		start, end := span[0], span[1]
		expanded.WriteString(text[done:start])
		if done = end; text[start:end] == "$${" {
			expanded.WriteString("${")
			continue
		} else if span[2] < 0 {
			return "", errors.New("expected ${NAME}, with only letters, digits and _ in the name; for the characters ${ themselves, write $${")
		}
		value, err := b.lookUp(f, text[span[2]:span[3]])
		if err != nil {
			return "", err
		}
		if f.isURL() {
			value = escapeInURL(text[:start], value, text[end:])
		}
		expanded.WriteString(value)
	}
	return expanded.String() + text[done:], nil
}

func (b binder) lookUp(f field, name string) (string, error) {
	value, isSet := os.LookupEnv(name)
	switch {
	case !isSet:
		return "", fmt.Errorf("the variable %s is not set; set it, or write $${ for the characters ${ themselves", name)
	case f.tag.Get("as") == "variable": // meant for a job, which gets it exactly
		return value, nil
	case strings.TrimSpace(value) == "":
		return "", fmt.Errorf("the variable %s is empty", name)
	}
	if b.secretVariables != nil && !slices.Contains(*b.secretVariables, name) {
		*b.secretVariables = append(*b.secretVariables, name)
	}
	// A variable that is filled from a file often has its line end.
	return strings.TrimRight(value, "\r\n"), nil
}

// escapeInURL keeps a password's / or # from ending it. Elsewhere a variable may hold any part of the URL.
func escapeInURL(before, value, after string) string {
	if strings.Contains(before, "://") && restOfCredentials.MatchString(after) || startOfParameter.MatchString(before) {
		// The colon stays, so that one variable can hold name:password.
		return strings.NewReplacer("+", "%20", "%3A", ":").Replace(url.QueryEscape(value))
	}
	return value
}
