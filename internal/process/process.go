// Package process names this process to PostgreSQL, so that the others can find its connections and end them.
package process

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
)

// Keepalives is the SQL that lets the server free, within a minute, the locks of a machine that has vanished.
const Keepalives = "set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3"

// ID ends the application name of each of the process's connections.
var ID = strings.ToLower(rand.Text()[:12])

// Label puts ID in a connection's parameters, after any name that the user gave.
func Label(parameters map[string]string) {
	// The server cuts a name at 63 bytes, after it has spelled each byte outside ASCII in four.
	name := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, cmp.Or(parameters["application_name"], "millrace"))
	parameters["application_name"] = fmt.Sprintf("%.50s %s", name, ID)
}
