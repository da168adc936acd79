package demo

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"time"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"github.com/jobgate/jobgate/workerd/job"
)

const (
	factor = 4 // by which each side shrinks
	strips = 20
	// stripTime slows the work, which would be over before anyone saw it.
	stripTime = 80 * time.Millisecond
	// troubleAt is the percentage at which a job crashes or gets stuck.
	troubleAt = 60
	stuckNote = "stuck"
)

// jobSpec is a job's metadata.
type jobSpec struct {
	XMLName xml.Name `xml:"Shrink"`
	Picture string
	Trouble trouble `xml:",omitempty"`
	Result  string  `xml:",omitempty"`
}

// trouble is what a job is told to do wrong.
type trouble string

const (
	crash trouble = "crash" // in its first attempt
	stick trouble = "stick"
)

func (o jobSpec) String() string {
	text, _ := xml.Marshal(o) // strings cannot fail
	return string(text)
}

func (o jobSpec) resultName() string { return strings.TrimSuffix(o.Picture, ".png") + "-small.png" }

// Shrink is the demo's job. It makes a small copy of a PNG file in its working
// folder, and touches nothing outside that folder.
func Shrink(ctx context.Context, j *job.Job) error {
	folder, err := os.OpenRoot(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	var o jobSpec
	if err := xml.Unmarshal([]byte(j.Metadata), &o); err != nil {
		j.FailForGood(1, fmt.Sprintf("The metadata is not like %s: %v", jobSpec{Picture: "rings.png"}, err))
		return nil
	}
	large, err := readPicture(folder, o.Picture)
	if err != nil {
		j.FailForGood(2, err.Error())
		return nil
	}

	j.Note(fmt.Sprintf("in process %d", os.Getpid()))
	small := image.NewRGBA(image.Rect(0, 0, max(large.Bounds().Dx()/factor, 1), max(large.Bounds().Dy()/factor, 1)))
	pace := time.Tick(stripTime)
	for strip := range strips {
		shrinkStrip(small, large, strip)
		percent := 100 * (strip + 1) / strips
		j.Progress(float64(percent))
		<-pace
		if percent == troubleAt {
			o.Trouble.cause(ctx, j)
		}
		if ctx.Err() != nil {
			return nil
		}
	}

	o.Result = o.resultName()
	if err := writePicture(folder, o.Result, small); err != nil {
		return err
	}
	j.SetMetadata(o.String())
	j.Note("wrote " + o.Result)
	return nil
}

func shrinkStrip(small *image.RGBA, large image.Image, strip int) {
	size := small.Bounds().Size()
	part := small.SubImage(image.Rect(0, size.Y*strip/strips, size.X, size.Y*(strip+1)/strips)).(*image.RGBA)
	draw.BiLinear.Transform(part, f64.Aff3{1.0 / factor, 0, 0, 0, 1.0 / factor, 0}, large, large.Bounds(), draw.Src, nil)
}

func (t trouble) cause(ctx context.Context, j *job.Job) {
	switch {
	case t == crash && j.Attempt == 1:
		// With no last words, as when the system runs out of memory.
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	case t == stick:
		j.Note(stuckNote)
		<-ctx.Done()
	}
}

func readPicture(folder *os.Root, name string) (image.Image, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return picture, nil
}

func writePicture(folder *os.Root, name string, picture image.Image) error {
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture); err != nil {
		return err
	}
	return folder.WriteFile(name, encoded.Bytes(), 0o600)
}
