package fields

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/jobgate/jobgate/settings"
)

func read(metadata string, field settings.JobField) (string, error) {
	field.Name = "f"
	values, err := Read(&settings.Handler{Fields: []settings.JobField{field}}, metadata, "")
	return values["f"], err
}

func utf16(t *testing.T, text string) string {
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

const declaresUTF16 = `<?xml version="1.0" encoding="utf-16"?>`

func TestAValueIsFoundHoweverTheMetadataIsWritten(t *testing.T) {
	for _, c := range [][2]string{
		{"/A/B", declaresUTF16 + "<A><B>Müller &amp; Co</B></A>"},
		{"/A/B", utf16(t, declaresUTF16+"<A><B>Müller &amp; Co</B></A>")},
		{"/A/B", "\uFEFF\r\n" + declaresUTF16 + "\r\n<A>\r\n  <B>\r\n Müller &amp; Co\r\n</B>\r\n</A>\r\n"},
		{"/A/B", `<?xml version="1.0" encoding="windows-1252"?><A><B>M` + "\xfc" + `ller &amp; Co</B></A>`},
		{"/A/B", `<?xml version="1.0" encoding="windows-1252"?><A><B>Müller &amp; Co</B></A>`},
		{"/A/B", `<A xmlns="urn:site" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><B><![CDATA[Müller & Co]]></B></A>`},
		{"/A/B/text()", `<A><B> <![CDATA[Müller &]]><!-- c --> Co</B></A>`},
		{"/*/*[1]", `<?xml-stylesheet href="a.xsl"?><A><?editor v2?><B>Müller &amp; Co</B></A>`},
		{"/A/B/@s:v", `<A xmlns="urn:site"><B v="x" s:v="Müller &amp; Co" xmlns:s="urn:site"/></A>`},
		{"/A/*[namespace-uri()='urn:b']", `<A><B>x</B><B xmlns="urn:b">Müller &amp; Co</B></A>`},
		{"/A/B", "<A><B>Müller &amp; Co</B>" + strings.Repeat("<!---->", 500_000) + "</A>"},
		{"/s:A/s:B", `<s:A xmlns:s="urn:site"><s:B>M&#252;ller &amp; Co</s:B></s:A>`},
		{"//B[@kind='name']/@value", `<A><B kind="x" value="y"/><B kind="name" value="Müller &amp; Co"/></A>`},
		{"concat(/A/B, ' & ', /A/C)", "<A><B>Müller</B><C>Co</C></A>"},
		{"$.a.b[1]", "\uFEFF" + `{"a": {"b": [1, "M\u00fcller & Co"]}}`},
		{"", "Müller & Co"},
	} {
		value, err := read(c[1], settings.JobField{From: c[0]})
		require.NoError(t, err, c[1])
		assert.Equal(t, "Müller & Co", value, c[1])
	}
	number, err := read(`{"n": 12345678901234567890.10}`, settings.JobField{From: "$.n"})
	require.NoError(t, err)
	assert.Equal(t, "12345678901234567890.10", number)
}

func TestDefaultsChoicesAndTables(t *testing.T) {
	language := settings.JobField{From: "/A/B", Default: new("eng"), OneOf: []string{"eng", "deu"}}
	format := settings.JobField{From: "/A/B", Default: new("Text"), Values: map[string]string{"Pdf": "pdf", "Text": "txt"}}
	for _, c := range []struct {
		field          settings.JobField
		metadata, want string
	}{
		{language, "<A><B>DEU</B></A>", "deu"},
		{language, "<A><B> </B></A>", "eng"},
		{language, "<A/>", "eng"},
		{language, "", "eng"},
		{format, "<A><B>PDF</B></A>", "pdf"},
		{format, "<A/>", "txt"},
	} {
		value, err := read(c.metadata, c.field)
		require.NoError(t, err)
		assert.Equal(t, c.want, value, c.metadata)
	}
	_, err := read("<A><B>fra</B></A>", language)
	assert.EqualError(t, err, `The field f (/A/B) is "fra": expected one of eng, deu.`)
}

func TestMetadataWithoutOneValueNamesTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"/A/B", "<A><C>1</C></A>", "The field f (/A/B) has no value: it is missing or blank"},
		{"/A/B", "<A><B>1</B><B>2</B></A>", "has 2 of them"},
		{"/A", "<A><B>1</B></A>", "holds other elements"},
		{"/A/B", `\\files\a.tif`, `the metadata "\\files\a.tif" is not XML`},
		{"/A/B", "<A><B>R&D</B></A>", "is not XML"},
		{"/A/B", "<A><B>1</B>", "is not XML"},
		{"/A", strings.Repeat("<A>", 20_000), "nest more than 10000 deep"},
		{"/A/B", "<A><B>\xfc</B></A>", "not UTF-8"},
		{"/A/B", `<!DOCTYPE A [<!ENTITY e SYSTEM "secret.txt">]><A><B>&e;</B></A>`, "is not XML"},
		{"$.a", `{"a": null}`, "missing or blank"},
		{"$.a", `{"a": [1]}`, "an array or an object"},
		{"$.a", `{"a": 1, "a": 2}`, "is not JSON"},
		{"$.a", `{"a": 1} more`, `the metadata "{"a": 1} more" is not JSON`},
	} {
		_, err := read(c[1], settings.JobField{From: c[0]})
		assert.ErrorContains(t, err, c[2], c[1])
	}
}

func TestAValueStaysTextInsideOneWord(t *testing.T) {
	handler := &settings.Handler{
		Fields:  []settings.JobField{{Name: "a"}, {Name: "b"}},
		Command: []string{"tool", "{{a}}", "--b={{ B }}", "{{other}}"}, Env: []string{"A={{a}}"}, OnTerminated: []string{"undo", "{{b}}!"},
	}
	filled, err := Values{"a": `x y; $(z) "{{b}}"`, "b": "1"}.Fill(handler)
	require.NoError(t, err)
	assert.Equal(t, []string{"tool", `x y; $(z) "{{b}}"`, "--b=1", "{{other}}"}, filled.Command)
	assert.Equal(t, []string{`A=x y; $(z) "{{b}}"`}, filled.Env)
	assert.Equal(t, []string{"undo", "1!"}, filled.OnTerminated)
	assert.Equal(t, "{{a}}", handler.Command[1])

	for value, cause := range map[string]string{
		"--help": "an option", "-": "an option", "@list": "an option", "+append": "an option",
		"a\x00b": "NUL", strings.Repeat("x", 200_000): "from stdin",
	} {
		_, err := Values{"a": value, "b": "1"}.Fill(handler)
		assert.ErrorContains(t, err, cause)
	}
}

func TestReplaceChangesNothingElse(t *testing.T) {
	const path, escaped = `\\s\R&D ü.pdf`, `\\s\R&amp;D ü.pdf`
	for _, c := range [][3]string{
		{"/A/B", declaresUTF16 + "\r\n<A xmlns='urn:x'>\r\n <!-- <B>c</B> --><C a='1'>&#65;</C> <B>old</B>\r\n</A>",
			declaresUTF16 + "\r\n<A xmlns='urn:x'>\r\n <!-- <B>c</B> --><C a='1'>&#65;</C> <B>" + escaped + "</B>\r\n</A>"},
		{"/A/B/text()", "\uFEFF<A><B><![CDATA[old]]></B></A>", "\uFEFF<A><B>" + escaped + "</B></A>"},
		{"/A/B", `<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?><A><B>old</B><C>c</C></A>`,
			`<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?><A><B>` + escaped + "</B><C>c</C></A>"},
		{"/A/B[2]", `<A xmlns:i="urn:i"><B/><B i:nil="true" /></A>`, `<A xmlns:i="urn:i"><B/><B>` + escaped + "</B></A>"},
		{"/A/B", "<A><C/></A>", "<A><C/><B>" + escaped + "</B></A>"},
		{"/A/@to", `<A from="to='x'" to='old'/>`, `<A from="to='x'" to='` + escaped + `'/>`},
		{"/A/B", utf16(t, "<A><B>é</B></A>"), utf16(t, "<A><B>"+escaped+"</B></A>")},
		{"/A/B", "<?xml version='1.0' encoding='windows-1251'?><A n='\xe6'><B/></A>", "<?xml version='1.0' encoding='windows-1251'?><A n='\xe6'><B>" + `\\s\R&amp;D &#252;.pdf</B></A>`},
		{"$.b[1].c", `{"a": 1.50, "b": [{"c": 1}, {"c" : "old" }]}`, `{"a": 1.50, "b": [{"c": 1}, {"c" : "\\\\s\\R&D ü.pdf" }]}`},
		{"$.b", "{\"a\": 1\n}", `{"a": 1,"b":"\\\\s\\R&D ü.pdf"` + "\n}"},
		{"", "old", path},
	} {
		edited, err := Replace(c[1], &settings.JobField{From: c[0]}, path)
		require.NoError(t, err, c[1])
		assert.Equal(t, c[2], edited)
	}
	_, err := Replace("<A/>", &settings.JobField{From: "/A/B/C"}, path)
	assert.ErrorIs(t, err, errNoPlace)
}
