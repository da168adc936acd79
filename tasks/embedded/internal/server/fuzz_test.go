package server

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzCommandsReadBackAsTheyAreSent(f *testing.F) {
	for _, input := range []string{
		"*2\r\n$4\r\nauth\r\n$3\r\na\r\n\r\n", "*1\r\n$0\r\n\r\n", "*0\r\n", "*-1\r\n", "*1\r\n$999999999999\r\n", "*1\r\n$1\r\nab\r\n", "GET / HTTP/1.1\r\n",
	} {
		f.Add(input)
	}
	read := func(input string) ([]string, error) {
		// A small buffer, so that arguments span several fills.
		return readCommand(bufio.NewReaderSize(strings.NewReader(input), 16), loginLimits)
	}
	f.Fuzz(func(t *testing.T, input string) {
		command, err := read(input)
		if err != nil {
			require.True(t, errors.Is(err, errProtocol) || errors.Is(err, io.EOF), "%v", err)
			require.Regexp(t, `^-[^\r\n]*\r\n$`, string(errorReply(err)))
			command = []string{"ECHO", input[:min(len(input), loginLimits.argSize)]}
		}
		require.LessOrEqual(t, len(command), loginLimits.args)
		// Upper case can make a name longer than its limit.
		command[0] = "ECHO"
		sent := fmt.Sprintf("*%d\r\n", len(command))
		for _, arg := range command {
			sent += fmt.Sprintf("$%d\r\n%s\r\n", len(arg), arg)
		}
		again, err := read(sent)
		require.NoError(t, err)
		require.Equal(t, command, again)
		_, err = read(sent[:len(sent)-1])
		require.Error(t, err, "a command that is cut short is not run")
	})
}
