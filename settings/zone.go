package settings

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // containers and Windows have no zone files

	ical "github.com/arran4/golang-ical"
)

// LoadZone finds a time zone by its IANA name, such as Europe/Berlin, or by its
// Windows name, such as Eastern Standard Time. It refuses "Local" and "", which
// name no zone that two machines would agree on. The error does not repeat the name.
func LoadZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if zone, err := time.LoadLocation(name); err == nil && name != "" && !strings.EqualFold(name, "Local") {
		return zone, nil
	}
	if zone := ical.WindowsTimezoneToIANA(name); zone != nil {
		return zone, nil
	}
	return nil, errors.New("expected a name such as Europe/Berlin, America/New_York, Eastern Standard Time or UTC")
}
