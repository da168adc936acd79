package settings

import (
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/viper"
)

const (
	variablePrefix = "JOBGATE_"
	fileVariable   = variablePrefix + "CONFIG"
)

// injected matches what Kubernetes sets for a service named jobgate or jobgate-something.
// Its …_PORT is a URL, so a JOBGATE_REDIS_PORT=6379 that somebody typed is still refused.
var injected = regexp.MustCompile(`^\w*_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)=|^\w*_PORT=(tcp|udp|sctp)://`)

func (f field) variable() string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(f.name, ".", "_"))
}

// bindVariables binds the JOBGATE_ variables that are not blank, and refuses one that is no setting.
func bindVariables(fields []field) (*viper.Viper, error) {
	layers, known := viper.New(), []string{fileVariable}
	for _, f := range fields {
		if known = append(known, f.variable()); strings.TrimSpace(os.Getenv(f.variable())) != "" {
			layers.MustBindEnv(f.name, f.variable())
		}
	}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		if strings.HasPrefix(name, variablePrefix) && value != "" && !slices.Contains(known, name) && !injected.MatchString(pair) {
			return nil, place{source: name}.errorf("", "unknown variable; the nearest known one is %s", nearest(name, known))
		}
	}
	return layers, nil
}

// readVariable takes a single value as it stands, and a list as YAML, JSON or values between commas.
func readVariable(f field, text string) (*node, error) {
	at, trimmed := place{source: f.variable()}, strings.TrimSpace(text)
	isList := f.value.Kind() == reflect.Slice
	switch {
	case f.holdsSections(), f.value.Kind() == reflect.Map, isList && strings.IndexAny(trimmed, "[-") == 0:
		return readYAML(text, func(int) place { return at })
	case !isList:
		return &node{place: at, shape: single, text: trimmed}, nil
	}
	values := &node{place: at, shape: list}
	for value := range strings.SplitSeq(trimmed, ",") {
		if value = strings.TrimSpace(value); value != "" {
			values.items = append(values.items, &node{place: at, shape: single, text: value})
		}
	}
	return values, nil
}
