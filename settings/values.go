package settings

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/netip"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// setValue fills a field that holds one value.
func (b binder) setValue(f field, from *node) error {
	if from.shape == list || from.shape == section {
		return from.errorf(f.name, "expected one value; put it in quotes if it has brackets or a colon")
	}
	if optional, ok := f.value.Addr().Interface().(**string); ok {
		if *optional = new(""); from.text == "" {
			return nil
		}
		f.value = f.value.Elem()
	}
	text, err := b.expand(f, from.text)
	if err != nil {
		return f.refuse(from, err)
	}
	value, err := b.parse(f, text)
	if err == nil {
		err = b.checkBounds(f, reflect.ValueOf(value))
	}
	if err != nil {
		return f.refuse(from, err)
	}
	f.value.Set(reflect.ValueOf(value).Convert(f.value.Type()))
	return nil
}

// refuse names the field and, unless it is secret, the value.
func (f field) refuse(from *node, why error) error {
	err := from.errorf(f.name, "%w", why)
	if f.tag.Get("is") != "secret" {
		err.Value = shown(from.text)
	}
	return err
}

func (b binder) parse(f field, text string) (any, error) {
	if strings.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("this is not UTF-8; save the file as UTF-8")
	}
	if format, ok := f.tag.Lookup("as"); ok {
		return b.parseAs(format, text)
	}
	trimmed := strings.TrimSpace(text)
	switch f.value.Interface().(type) {
	case string:
		return text, nil
	case bool:
		return parseBool(trimmed)
	case int:
		return parseInt(trimmed)
	case time.Duration:
		return parseDuration(trimmed)
	case *time.Duration:
		duration, err := parseDuration(trimmed)
		return &duration, err
	case slog.Level:
		return parseLevel(trimmed)
	case netip.Prefix:
		return parseNetwork(trimmed)
	case *regexp.Regexp:
		return parsePattern(text, f.tag.Get("groups"))
	}
	panic("settings: no parser for " + f.value.Type().String())
}

// checkBounds applies min and max. The parsers have refused negative numbers.
func (b binder) checkBounds(f field, value reflect.Value) error {
	bound := func(text string) int64 {
		parsed, err := b.parse(f, text)
		if err != nil {
			panic(err) // a mistyped tag
		}
		return reflect.ValueOf(parsed).Int()
	}
	if least, ok := f.tag.Lookup("min"); ok && value.Int() < bound(least) {
		return fmt.Errorf("expected at least %s", least)
	}
	if most, ok := f.tag.Lookup("max"); ok && value.Int() > bound(most) {
		return fmt.Errorf("expected at most %s", most)
	}
	return nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

func parseInt(text string) (int, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number < 0 {
		return 0, fmt.Errorf("expected a whole number from 0 to %d", math.MaxInt32)
	}
	return int(number), nil
}

// amount is a number with an optional unit.
var amount = regexp.MustCompile(`^(\d+(?:\.\d+)?)[\s\pZ]*(\pL*)$`)

func parseDuration(text string) (time.Duration, error) {
	if parts := amount.FindStringSubmatch(text); parts != nil {
		text = parts[1] + cmp.Or(parts[2], "s")
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, errors.New("expected a number of seconds, or a duration such as 500ms, 90s, 5m or 1h30m")
	}
	return duration, nil
}

var sizeUnits = map[string]float64{
	"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// parseSize refuses commas, because "1,5 MB" would have to be guessed at.
func parseSize(text string) (int64, error) {
	if parts := amount.FindStringSubmatch(text); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64)
		unit, known := sizeUnits[strings.TrimSuffix(strings.ToLower(parts[2]), "b")]
		isFractionOfByte := unit == 1 && strings.Contains(parts[1], ".")
		if size := math.Round(number * unit); known && !isFractionOfByte && size < math.MaxInt {
			return int64(size), nil
		}
	}
	return 0, errors.New("expected a number of bytes, or a size such as 64KiB, 32MiB or 4 MB")
}

func parseLevel(text string) (slog.Level, error) {
	var level slog.Level
	if strings.EqualFold(text, "warning") {
		return slog.LevelWarn, nil
	}
	if level.UnmarshalText([]byte(text)) != nil {
		return 0, errors.New("expected debug, info, warn or error")
	}
	return level, nil
}

func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		text = fmt.Sprintf("%s/%d", address, address.BitLen())
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, errors.New("expected one address or network, such as 10.1.2.3 or 10.1.0.0/16")
	}
	// Callers are matched as IPv4, which no IPv6 prefix contains.
	const mappedBits = 96
	if network = network.Masked(); network.Addr().Is4In6() {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappedBits)
	}
	return network, nil
}
