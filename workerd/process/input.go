package process

import (
	"bytes"
	"errors"
	"slices"
)

// Input is how a job is told things. Its methods never block, and a job need not listen.
type Input struct{ streams *streams }

// Feed gives the job all of its stdin.
func (in Input) Feed(stdin string) {
	// A goroutine is only for what the pipe cannot hold, since the job would wait for it to run.
	const pipeHolds = 64 << 10
	s := in.streams
	rest := stdin[writeNow(s.stdin, []byte(stdin[:min(len(stdin), pipeHolds)])):]
	if rest == "" {
		s.stdin.Close()
		return
	}
	s.feeding.Go(func() {
		_, _ = s.stdin.WriteString(rest)
		s.stdin.Close()
	})
}

// Send queues one line for the job's report channel, with or without its line end.
func (in Input) Send(line []byte) error {
	line = bytes.TrimSuffix(line, []byte("\n"))
	if bytes.ContainsRune(line, '\n') {
		return errors.New("a line for a job cannot hold a line break")
	}
	in.streams.channel.send(slices.Concat(line, []byte("\n")))
	return nil
}
