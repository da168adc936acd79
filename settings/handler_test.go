package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withFields gives a config whose handler has the text field v, the field pick with choices, and more keys.
func withFields(keys ...string) string {
	return handlerWith(append([]string{"fields: [{name: v}, {name: pick, one_of: [a, b]}]"}, keys...)...)
}

func TestAFieldCannotBecomeCode(t *testing.T) {
	for command, place := range map[string]string{
		`["{{v}}"]`:                                     "the program's name",
		`["./tools/{{pick}}", x]`:                       "the program's name",
		`[env, A=1, "{{v}}"]`:                           "the program's name",
		`[sudo, -u, ocr, nice, -n, "5", "{{v}}"]`:       "the program's name",
		`[sh, -c, "cat {{v}}"]`:                         "the script of sh",
		`[/bin/bash, -o, pipefail, -ec, "cat {{ V }}"]`: "the script of bash",
		`[timeout, "60", sh, -c, "cat {{v}}"]`:          "the script of sh",
		`[flock, /tmp/lock, sh, -c, "cat {{v}}"]`:       "the script of sh",
		`[python3, -c, "print('{{v}}')"]`:               "the script of python3",
		`[python3, "{{v}}"]`:                            "the script of python3",
		`[perl, -e, "1;", -e, "{{v}}"]`:                 "the script of perl",
		`[awk, -F, ",", -v, n=1, "/{{v}}/"]`:            "the script of awk",
		`[php, -d, a=1, -r, "echo '{{v}}';"]`:           "the script of php",
		`[sudo, -u, ocr, -i, ocr, "{{v}}"]`:             "reads again",
		`[env, -S, "ocr {{v}}"]`:                        "reads again",
		`[pwsh, -Command, Write-Host, "{{v}}"]`:         "the script of pwsh",
		`[powershell.exe, Write-Host, "{{v}}"]`:         "the script of powershell",
		`[cmd.exe, /c, type, "{{v}}"]`:                  "reads again",
		`[Convert.BAT, "{{v}}"]`:                        "reads again",
		`[ssh, host, ocr, "{{v}}"]`:                     "reads again",
	} {
		for _, key := range []string{"command: " + command, "command: [cat]\n      on_terminated: " + command} {
			_, err := loadText(t, withFields(key))
			require.ErrorContains(t, err, place, key)
			assert.ErrorContains(t, err, "env: ['VALUE={{")
		}
	}
}

func TestAFieldMayBeAScriptsArgumentOrVariable(t *testing.T) {
	for _, keys := range [][]string{
		{`command: [sh, -c, 'cat "$1"', sh, "{{v}}"]`},
		{`command: [sh, -c, 'cat "$V"']`, `env: ["V={{v}}"]`},
		{`command: [python3, -u, ocr.py, "--name={{v}}"]`},
		{`command: [pwsh, -NoProfile, -File, ocr.ps1, "{{v}}"]`},
		{`command: [sudo, -u, video, ffmpeg, -i, "{{v}}", -s, 640x480]`},
		{`command: [nice, sort, -S, 1G, "{{v}}"]`},
		{`command: [sed, -r, s/a+/b/, "{{v}}"]`},
		{`command: [nice, -n, "5", ocr, "--{{pick}}", "{{v}}"]`},
		{`command: [sh, -c, "docker ps --format {{.ID}} {{other}}"]`},
	} {
		mustLoad(t, withFields(keys...))
	}
}

func TestMistakesInFieldsNameTheirCause(t *testing.T) {
	field := func(text string) string {
		return handlerWith("fields: [{name: lang}, "+text+"]", `command: [ocr, "{{f}}"]`) + "  paths: [{to: scans}]"
	}
	for text, cause := range map[string]string{
		withFields(`command: [ocr, "--{{v}}"]`):                          "would let a client choose any option",
		withFields(`command: [ocr]`, `env: ["{{v}}=1"]`):                 "in the name of a variable",
		withFields(`command: [ocr]`, `env: ["LD_PRELOAD={{v}}"]`):        "one that chooses programs",
		withFields(`command: [ocr]`, `prestart: true`):                   "cannot go with fields",
		field(`{name: LANG}`):                                            "twice",
		field(`{name: "a b"}`):                                           "expected a letter",
		field(`{name: f, kind: file}`):                                   "expected text, input or output",
		field(`{name: f, from: "/a["}`):                                  "expected an XPath",
		field(`{name: f, from: "$.["}`):                                  "or a JSON path",
		field(`{name: f, default: fra, one_of: [eng, deu]}`):             "expected one of eng, deu",
		field(`{name: f, one_of: [a], values: {a: b}}`):                  "leave one_of out",
		field(`{name: f, extension: .pdf}`):                              "need kind: output",
		field(`{name: f, kind: input, content: [pdf]}`):                  "expected a media type",
		field(`{name: g, kind: output}`):                                 "could not know where to write",
		field(`{name: f, kind: output, extension: ".{{lang}}"}`):         "would let a client choose any extension",
		field(`{name: f, kind: output, extension: ".{{format}}"}`):       "names no field",
		handlerWith("fields: [{name: f, kind: input}]", "command: [a]"):  "workerd.paths",
		handlerWith("command: [a]") + "  paths: [{from: scans, to: /a}]": "in single quotes",
	} {
		_, err := loadText(t, text)
		assert.ErrorContains(t, err, cause, text)
	}
}
