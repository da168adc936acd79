package settings

import (
	"fmt"
	"math/big"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// requireSameHoweverSaved reads a text as editors on Windows would save it.
func requireSameHoweverSaved(t *testing.T, text string, read func(raw []byte) (any, error)) {
	t.Helper()
	plain, err := read([]byte(text))
	if err != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\uFEFF") {
		return
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{"\uFEFF" + text, utf16, strings.ReplaceAll(text, "\n", "\r\n")} {
		again, err := read([]byte(saved))
		require.NoError(t, err, "%q", saved)
		require.Equal(t, plain, again, "%q", saved)
	}
}

func seedFile(f *testing.F, path string) {
	content, err := os.ReadFile(path)
	require.NoError(f, err)
	f.Add(string(content))
}

func FuzzYAMLBindsTheSameHoweverSaved(f *testing.F) {
	seedFile(f, "../examples/config.yaml")
	f.Add("limits: {request: 1.5 MiB}\nworkerd:\n  handlers:\n    - &a {type: Ocr, command: [a, 1.10]}\n    - {<<: *a, type: B, timeout: 1h}\n")
	f.Add("gateway:\n  listen: ':80'\n  job_service: {allow: ['::ffff:10.0.0.0/104']}\nworkers: [{name: W, job_types: [{name: Ocr}]}]\n")
	f.Add("schedules: [{name: a, cron: '0 2 * * *', type: B}]\nfolders: [{path: in, type: Ocr, extensions: [.tif]}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		requireSameHoweverSaved(t, text, func(raw []byte) (any, error) {
			root, err := readYAML(string(raw), func(line int) place { return place{"config.yaml", line} })
			if err != nil {
				return nil, err
			}
			config := Default()
			return config, binder{syntax: yamlSyntax, folder: os.TempDir()}.fill(reflect.ValueOf(config).Elem(), root, "")
		})
	})
}

func FuzzWorkersXMLBindsTheSameHoweverSavedAndPublished(f *testing.F) {
	seedFile(f, "../examples/Workers.xml")
	f.Add("<Workers><Worker Name='a'>\n<JobTypes><JobType\nName='Ocr'\nAttempts='2' AssumeHangAfter='0'/></JobTypes></Worker></Workers>")
	f.Fuzz(func(t *testing.T, text string) {
		// A declared encoding holds only for a file without a byte order mark.
		if strings.Contains(text, "encoding") && len(text) != utf8.RuneCountInString(text) {
			return
		}
		requireSameHoweverSaved(t, text, func(raw []byte) (any, error) {
			var workers Workers
			document, err := readWorkersXML(raw, "Workers.xml")
			if err == nil {
				err = binder{syntax: xmlSyntax}.fill(reflect.ValueOf(&workers).Elem(), document, "")
			}
			if err != nil {
				return nil, err
			}
			published, err := DecodeWorkers(workers.Encode())
			require.NoError(t, err)
			require.Equal(t, workers.Encode(), published.Encode())
			return workers, nil
		})
	})
}

func FuzzSizesAndDurations(f *testing.F) {
	for _, text := range []string{"0", "64KiB", "1.5 MB", "1,5MB", "8388608TiB", "9223372036854775807", "90", "1h30m", "0.5\u00a0s", "-1s", "1e3"} {
		f.Add(text, uint32(7))
	}
	f.Fuzz(func(t *testing.T, text string, number uint32) {
		if size, err := parseSize(text); err == nil {
			written, ok := new(big.Float).SetString(amount.FindStringSubmatch(text)[1])
			require.True(t, ok)
			least, _ := written.Float64()
			require.GreaterOrEqual(t, float64(size), least, "no unit is below a byte, and nothing overflows")
		}
		if duration, err := parseDuration(text); err == nil {
			again, err := parseDuration(duration.String())
			require.NoError(t, err)
			require.Equal(t, duration, again)
		}
		for unit, bytes := range map[string]int64{"": 1, "kB": 1000, "MiB": 1 << 20} {
			size, err := parseSize(fmt.Sprint(number, unit))
			require.NoError(t, err)
			require.Equal(t, int64(number)*bytes, size)
		}
		seconds, err := parseDuration(fmt.Sprint(number))
		require.NoError(t, err)
		require.Equal(t, time.Duration(number)*time.Second, seconds)
	})
}
