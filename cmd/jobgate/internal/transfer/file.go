package transfer

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"sync/atomic"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/text"
)

// importFile is a file as UTF-8, which knows how far it has been read.
type importFile struct {
	io.Closer
	name          string
	text          *bufio.Reader
	knownEncoding bool  // from a byte-order mark or --encoding
	size          int64 // 0 for a pipe
	read          atomic.Int64
}

func openImportFile(command *cobra.Command, name string) (_ *importFile, err error) {
	source := os.Stdin
	if name != "-" {
		if source, err = os.Open(name); err != nil {
			return nil, err
		}
	}
	f := &importFile{Closer: source, name: name}
	if info, err := source.Stat(); err == nil && info.Mode().IsRegular() {
		f.size = info.Size()
	}
	raw, encoding := bufio.NewReaderSize(io.TeeReader(source, f), 64<<10), command.Flag("encoding").Value.String()
	decoded, err := text.NewReader(raw, encoding)
	if err != nil {
		_ = source.Close()
		return nil, cli.UsageError(command, "--encoding: %w", err)
	}
	head, _ := raw.Peek(2)
	f.text, f.knownEncoding = bufio.NewReader(decoded), encoding != "" || len(head) > 0 && head[0] >= utf8.RuneSelf
	if string(head) == `{"` && encoding == "" {
		f.text = raw // a damaged byte of a backup must cost only its line
	}
	return f, nil
}

// Write counts the bytes that have been read.
func (f *importFile) Write(read []byte) (int, error) {
	f.read.Add(int64(len(read)))
	return len(read), nil
}

func (f *importFile) startsWith(prefix string) bool {
	head, _ := f.text.Peek(256)
	return bytes.HasPrefix(bytes.Join(bytes.Fields(head), nil), []byte(prefix))
}
