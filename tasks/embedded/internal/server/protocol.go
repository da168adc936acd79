package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// limits bound a command. miniredis's own reader allocates whatever a length claims.
type limits struct{ args, argSize int }

var (
	loginLimits  = limits{args: 8, argSize: 256}
	clientLimits = limits{args: 1 << 20, argSize: 512 << 20}
)

var errProtocol = errors.New("ERR Protocol error")

// readCommand reads an array of bulk strings, and puts the first in upper case.
func readCommand(input *bufio.Reader, most limits) ([]string, error) {
	count, err := readLength(input, '*', most.args)
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, fmt.Errorf("%w: empty command", errProtocol)
	}
	command := make([]string, 0, min(count, 64))
	for range count {
		arg, err := readBulk(input, most.argSize)
		if err != nil {
			return nil, err
		}
		command = append(command, arg)
	}
	command[0] = strings.ToUpper(command[0])
	return command, nil
}

func readBulk(input *bufio.Reader, most int) (string, error) {
	size, err := readLength(input, '$', most)
	if err != nil {
		return "", err
	}
	var bulk strings.Builder
	bulk.Grow(size)
	for bulk.Len() < size {
		part, err := input.Peek(min(size-bulk.Len(), input.Size()))
		if err != nil {
			return "", err
		}
		bulk.Write(part)
		_, _ = input.Discard(len(part))
	}
	rest, err := readLine(input)
	if len(rest) > 0 {
		err = fmt.Errorf("%w: an argument is longer than its length", errProtocol)
	}
	return bulk.String(), err
}

func readLength(input *bufio.Reader, mark byte, most int) (int, error) {
	line, err := readLine(input)
	if err != nil {
		return 0, err
	}
	if len(line) > 0 && line[0] == mark {
		if length, err := strconv.Atoi(string(line[1:])); err == nil && length >= 0 && length <= most {
			return length, nil
		}
	}
	return 0, fmt.Errorf("%w: expected '%c' and a length of at most %d", errProtocol, mark, most)
}

func readLine(input *bufio.Reader) ([]byte, error) {
	line, err := input.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return nil, fmt.Errorf("%w: line too long", errProtocol)
	} else if err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(line, []byte("\r\n")), nil
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

func errorReply(err error) []byte { return []byte("-" + lineBreaks.Replace(err.Error()) + "\r\n") }

func statusReply(status string) []byte { return []byte("+" + status + "\r\n") }
