package testserver

import (
	"net"
	"os"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// attempt does what a call's argument "reads", "writes" or "dials" asks for.
func attempt(arguments rawjson.Object) (err error) {
	if path := arguments.String("reads"); path != "" {
		_, err = os.ReadFile(os.ExpandEnv(path))
	} else if path := arguments.String("writes"); path != "" {
		err = os.WriteFile(os.ExpandEnv(path), []byte("written"), 0o600)
	} else if address := arguments.String("dials"); address != "" {
		var conn net.Conn
		if conn, err = net.Dial("tcp", address); err == nil {
			_, _ = conn.Read(make([]byte, 1)) // The listener ends the connection.
			err = conn.Close()
		}
	}
	return err
}
