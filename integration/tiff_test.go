//go:build unix

package integration

import (
	"encoding/binary"
	"image"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// printPage draws lines of text as a scanner would see them.
func printPage(t *testing.T, text string) *image.Gray {
	t.Helper()
	const width, lineHeight = 1000, 50
	typeface, err := opentype.Parse(goregular.TTF)
	require.NoError(t, err)
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 12, DPI: 200})
	require.NoError(t, err)
	lines := strings.Split(text, "\n")
	page := image.NewGray(image.Rect(0, 0, width, (len(lines)+2)*lineHeight))
	draw.Draw(page, page.Bounds(), image.White, image.Point{}, draw.Src)
	for i, line := range lines {
		(&font.Drawer{Dst: page, Src: image.Black, Face: face, Dot: fixed.P(lineHeight, (i+2)*lineHeight)}).DrawString(line)
	}
	return page
}

// scan returns a TIFF file with a page for each text. Go's own encoder writes only one.
func scan(t *testing.T, texts ...string) []byte {
	t.Helper()
	const (
		width, height, bitsPerSample, photometric, stripOffset, stripBytes = 256, 257, 258, 262, 273, 279
		long, blackIsZero                                                  = 4, 1
	)
	order := binary.LittleEndian
	file := []byte("II*\x00")
	var page *image.Gray
	for i, text := range texts {
		if i == 0 || text != texts[i-1] {
			page = printPage(t, text)
		}
		// Each page is the place of its directory, its pixels, and that directory.
		pixelsAt := len(file) + 4
		file = append(order.AppendUint32(file, uint32(pixelsAt+len(page.Pix))), page.Pix...)
		fields := [][2]int{
			{width, page.Rect.Dx()}, {height, page.Rect.Dy()}, {bitsPerSample, 8},
			{photometric, blackIsZero}, {stripOffset, pixelsAt}, {stripBytes, len(page.Pix)},
		}
		file = order.AppendUint16(file, uint16(len(fields)))
		for _, field := range fields {
			file = order.AppendUint16(order.AppendUint16(file, uint16(field[0])), long)
			file = order.AppendUint32(order.AppendUint32(file, 1), uint32(field[1]))
		}
	}
	return order.AppendUint32(file, 0)
}

// withLastPageDamaged moves the pixels of a scan's last page past the end of the file.
func withLastPageDamaged(file []byte) []byte {
	const fromEnd = 4 + 12 + 4 // the next page's place, the last field, and the value of stripOffset
	binary.LittleEndian.PutUint32(file[len(file)-fromEnd:], uint32(len(file)-10))
	return file
}
