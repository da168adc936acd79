// Command ocr-job is a job program in Go that turns a scan into a document, with
// tesseract. Unlike tesseract by itself, it reports a percentage, and fails for a damaged page.
//
//	ocr-job [--lang eng] IMAGE DOCUMENT RENDERER
//
// The handler's fields supply the arguments, as in examples/config.yaml.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"

	"github.com/jobgate/jobgate/workerd/job"
)

// badImageID is the error id of a failure that no further attempt would mend.
const badImageID = 3

type badImageError struct{ error }

func badImage(format string, values ...any) error {
	return badImageError{fmt.Errorf(format, values...)}
}

func main() {
	language := flag.String("lang", "eng", "tesseract's `languages`, such as eng+deu")
	flag.Parse()
	program, err := exec.LookPath("tesseract")
	if err == nil && flag.NArg() != 3 {
		err = errors.New("usage: ocr-job [--lang eng] IMAGE DOCUMENT RENDERER")
	}
	if err != nil {
		// A shell's code for a missing program. It makes the worker suspect its machine, and spare the queue.
		fmt.Fprintln(os.Stderr, err)
		os.Exit(127)
	}
	job.Run(func(ctx context.Context, j *job.Job) error {
		err := recognise(ctx, j, tesseract{program, *language, flag.Arg(2)}, flag.Arg(0), flag.Arg(1))
		if _, isFinal := errors.AsType[badImageError](err); isFinal {
			j.FailForGood(badImageID, err.Error())
		}
		return err
	})
}

func recognise(ctx context.Context, j *job.Job, engine tesseract, imagePath, documentPath string) error {
	image, err := os.Open(imagePath)
	if err != nil {
		return err
	}
	defer image.Close()
	pages, err := countPages(image)
	if err != nil {
		return fmt.Errorf("%s: %w", imagePath, err)
	}
	document, err := os.Create(documentPath)
	if err != nil {
		return err
	}
	err = engine.run(ctx, image, pages, document, func(page int) {
		j.Report(job.Report{Percent: new(100 * float64(page-1) / float64(pages)), Note: new(fmt.Sprintf("Page %d of %d", page, pages))})
	})
	if err = errors.Join(err, document.Close()); err != nil {
		return fmt.Errorf("%s: %w", imagePath, err)
	}
	return nil
}
