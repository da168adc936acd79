package embedded

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"strings"

	"github.com/jobgate/jobgate/tasks/embedded/private"
)

// Ports come from below every system's ephemeral range, so that no outgoing
// connection takes the store's while it restarts.
const firstPort, portCount = 20000, 12000

// listen takes the store's last port and password if the port is free, and
// otherwise new ones. Whoever has that port has been sent the old password.
func (f folder) listen(log *slog.Logger) (*net.TCPListener, *url.URL, error) {
	if last := f.lastAddress(); last != nil {
		listener, err := net.Listen("tcp", last.Host)
		if err == nil {
			return listener.(*net.TCPListener), last, nil
		}
		log.Warn("the embedded store moves to a new port, so its other clients need restarting", "error", err)
	}
	listener, err := listenAnywhere()
	if err != nil {
		return nil, nil, err
	}
	address := &url.URL{Scheme: "redis", User: url.UserPassword("", rand.Text()), Host: listener.Addr().String()}
	if err := private.WriteLine(f.path(urlFile), address.String()); err != nil {
		listener.Close()
		return nil, nil, err
	}
	return listener.(*net.TCPListener), address, nil
}

// Dialer returns a function that connects only to the running store of a data folder.
// While that is stopped, any user of the machine can take its port, and a client
// that reconnected would send that user the password and believe the replies.
func Dialer(dir string) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		current, err := FindURL(dir)
		if err == nil && !strings.HasSuffix(current, "@"+address) {
			err = fmt.Errorf("the embedded store in %s has moved to another port: restart this program", dir)
		}
		if err != nil {
			conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

// lastAddress returns nil unless the URL file is as listen wrote it.
func (f folder) lastAddress() *url.URL {
	text, _ := f.readURL()
	last, err := url.Parse(text)
	if err != nil || last.Hostname() != "127.0.0.1" || last.Port() == "" {
		return nil
	}
	if password, _ := last.User.Password(); len(password) < len(rand.Text()) {
		return nil
	}
	return last
}

func listenAnywhere() (listener net.Listener, err error) {
	for range 100 {
		if listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", firstPort+mathrand.IntN(portCount))); err == nil {
			break
		}
	}
	return listener, err
}
