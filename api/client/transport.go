package client

import "net/http"

// Transport returns the server's base URL and a new transport that reaches it
// as the client does, with its TLS settings. It sends no token, so a proxy can
// use it for requests that are not its own.
func (c *Client) Transport() (base string, transport *http.Transport) {
	return c.base, c.http.Transport.(*http.Transport).Clone()
}
