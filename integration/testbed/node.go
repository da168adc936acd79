package testbed

import (
	"net/http"
	"testing"
)

// Node is jobgate in the role "serve", "gateway" or "workerd".
type Node struct {
	*Process
	// Addr is a private port, which replaces gateway.listen. URL is http://Addr.
	Addr, URL string

	role string
}

// StartNode runs a role with the text of a config.yaml, and waits until it is ready.
func StartNode(t testing.TB, role, config string) *Node {
	t.Helper()
	return NewNode(t, role, config).Start()
}

// NewNode prepares a role, for a test that needs more files or variables before
// Start, or that calls Launch to see the start fail.
func NewNode(t testing.TB, role, config string) *Node {
	t.Helper()
	addr := FreeAddr(t)
	n := &Node{Process: NewProcess(t, role), Addr: addr, URL: "http://" + addr, role: role}
	n.Env = []string{"JOBGATE_GATEWAY_LISTEN=" + addr}
	n.WriteFile("config.yaml", config)
	return n
}

// Start launches the node, or launches it again on the same port and folder, and
// waits until it is ready. A workerd can say so only while log.level is info or debug.
func (n *Node) Start() *Node {
	n.t.Helper()
	n.Launch()
	if n.role == "workerd" {
		n.AwaitLog("jobgate is ready")
	} else {
		n.await("was ready", func() bool { return Ready(n.URL) })
	}
	return n
}

// Ready reports whether the gateway at a base URL can reach its store.
func Ready(url string) bool {
	client := http.Client{Timeout: Timeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
