package grants

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/mooring/mooring/internal/hostrule"
)

// hosts returns those in URLs, and in flags and variables that are named for a host.
func (e Entry) hosts() (hosts []string) {
	mentions := e.mentions()
	ports := map[string]string{}
	for _, m := range mentions {
		if prefix, isPort := strings.CutSuffix(m.name, "port"); isPort {
			ports[prefix] = m.value
		}
	}
	for _, m := range mentions {
		var host, port string
		if u, err := url.Parse(strings.TrimPrefix(m.value, "jdbc:")); err == nil && u.Host != "" {
			host, port = u.Hostname(), cmp.Or(u.Port(), usualPort(u.Scheme))
		} else if prefix, isHost := strings.CutSuffix(m.name, "host"); isHost {
			if host, port, err = net.SplitHostPort(m.value); err != nil {
				host, port = m.value, cmp.Or(ports[prefix], usualPort(strings.Trim(prefix, "-_")))
			}
		}
		number, _ := strconv.ParseUint(port, 10, 16)
		rule := hostrule.Format(strings.ToLower(host), uint16(number))
		isListeners := host == "0.0.0.0" || host == "::"
		if _, err := hostrule.Parse(rule); err == nil && !isListeners && !strings.ContainsAny(rule, "*/") {
			hosts = append(hosts, rule)
		}
	}
	return hosts
}

// usualPort returns "" for a protocol that it does not know, and for those of the web.
func usualPort(protocol string) string {
	protocol, _, _ = strings.Cut(protocol, "+")
	return map[string]string{
		"postgres": "5432", "postgresql": "5432", "pg": "5432", "mysql": "3306", "mariadb": "3306",
		"redis": "6379", "rediss": "6379", "mongodb": "27017", "amqp": "5672", "amqps": "5671",
		"bolt": "7687", "neo4j": "7687", "sqlserver": "1433", "mssql": "1433", "ssh": "22",
	}[protocol]
}
