//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jobgate/jobgate/integration/testbed"
)

// BenchmarkFields drains jobs whose handler has fields, against the same command with its words written out.
func BenchmarkFields(b *testing.B) {
	const (
		request = `<?xml version="1.0" encoding="utf-16"?><OcrData><ImageFileName>\\files\scans\a.tif</ImageFileName><DocumentFileName>\\files\scans\out</DocumentFileName>%s</OcrData>`
		text    = `fields: [{name: scan, from: /OcrData/ImageFileName}], command: ["true", "{{scan}}"]`
		input   = `fields: [{name: scan, from: /OcrData/ImageFileName, kind: input}], command: ["true", "{{scan}}"]`
		output  = `fields: [{name: scan, from: /OcrData/ImageFileName, kind: input}, {name: copy, from: /OcrData/DocumentFileName, kind: output}], command: [cp, "{{scan}}", "{{copy}}"]`
	)
	small, large := fmt.Sprintf(request, ""), fmt.Sprintf(request, strings.Repeat("<Zone><Left>120</Left><Top>48</Top></Zone>", 25_000))
	for _, c := range []struct {
		name, handler, plain, metadata string
		jobs                           int
	}{
		{"text", text, `command: ["true", a.tif]`, small, 1000},
		{"text in 1 MiB", text, `command: ["true", a.tif]`, large, 40},
		{"input", input, `command: ["true", a.tif]`, small, 1000},
		{"input and output", output, `command: [cp, a.tif, b.tif]`, small, 300},
	} {
		b.Run(c.name, func(b *testing.B) {
			measure := func(handler string) func() float64 {
				redis := testbed.StartRedis(b)
				node := testbed.NewNode(b, "workerd", onRedis(redis)+fmt.Sprintf("workers: [{name: '*', job_types: [{name: Ocr, max_number_of_jobs: %d}]}]\n"+
					`workerd: {paths: [{from: '\\files\scans', to: .}], handlers: [{type: Ocr, %s}]}`, atOnce, handler))
				node.WriteFile("a.tif", strings.Repeat("x", 50_000))
				node.Start()
				return draining(b, openStore(b, redis.URL), adding(c.metadata), c.jobs)
			}
			compare(b, "jobs/s", contender{"fields", measure(c.handler)}, contender{"plain", measure(c.plain)})
		})
	}
}
