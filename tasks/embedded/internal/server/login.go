package server

import (
	"bufio"
	"crypto/subtle"
	"errors"
	"net"
	"strings"
)

var (
	errNoPassword    = errors.New("NOAUTH Authentication required")
	errWrongPassword = errors.New("WRONGPASS invalid username-password pair")
)

// awaitLogin refuses commands until one has the password, and returns that one,
// or nil at the end of the connection. Nothing before it reaches miniredis.
func (s *Server) awaitLogin(conn net.Conn) (input *bufio.Reader, login []string) {
	input = bufio.NewReaderSize(conn, loginLimits.argSize)
	for {
		command, err := readCommand(input, loginLimits)
		if errors.Is(err, errProtocol) {
			_, _ = conn.Write(errorReply(errNoPassword))
		}
		if err != nil {
			return nil, nil
		}
		if err = s.checkPassword(command); err == nil {
			return input, command
		}
		if _, err := conn.Write(errorReply(err)); err != nil {
			return nil, nil
		}
	}
}

// checkPassword checks AUTH [user] password, and HELLO version AUTH user password.
func (s *Server) checkPassword(command []string) error {
	var user, password string
	switch {
	case command[0] == "AUTH" && len(command) == 2:
		user, password = "default", command[1]
	case command[0] == "AUTH" && len(command) == 3:
		user, password = command[1], command[2]
	case command[0] == "HELLO" && len(command) >= 5 && strings.EqualFold(command[2], "AUTH"):
		user, password = command[3], command[4]
	default:
		return errNoPassword
	}
	if user != "default" || subtle.ConstantTimeCompare([]byte(password), []byte(s.password)) != 1 {
		return errWrongPassword
	}
	return nil
}
