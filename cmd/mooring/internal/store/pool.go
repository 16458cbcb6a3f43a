package store

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const maxConnections = 8

// tuning are libpq's parameters that pgconn would send to the server, which refuses them.
var tuning = []string{
	"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
	"fallback_application_name", "sslcompression",
}

// A pool is used in place of pgxpool, whose table of types would slow the start of every command and plugin.
type pool struct {
	config *pgconn.Config
	// inUse has an element for each connection that has been acquired.
	inUse chan struct{}
	idle  chan *pgconn.PgConn
}

func newPool(url string) (*pool, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil { // It quotes the URL, password and all.
		return nil, errors.New("store is not a usable PostgreSQL URL: " +
			"check its escaping, its parameters and the files that they name")
	}
	for _, name := range tuning {
		delete(config.RuntimeParams, name)
	}
	shareTimeAmongHosts(config)
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "mooring"
	}
	return &pool{
		config: config,
		inUse:  make(chan struct{}, maxConnections),
		idle:   make(chan *pgconn.PgConn, maxConnections),
	}, nil
}

// shareTimeAmongHosts keeps a silent host from taking all the time in which the next one could be tried.
func shareTimeAmongHosts(config *pgconn.Config) {
	hosts := map[string]bool{fmt.Sprint(config.Host, ":", config.Port): true}
	for _, fallback := range config.Fallbacks {
		hosts[fmt.Sprint(fallback.Host, ":", fallback.Port)] = true
	}
	share := timeout / time.Duration(len(hosts)+1) // One share is left for the statements.
	if len(hosts) > 1 && (config.ConnectTimeout == 0 || config.ConnectTimeout > share) {
		config.ConnectTimeout = share
	}
}

func (p *pool) acquire(ctx context.Context) (conn *pgconn.PgConn, reused bool, err error) {
	select {
	case p.inUse <- struct{}{}:
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	select {
	case conn = <-p.idle:
		return conn, true, nil
	default:
	}
	if conn, err = pgconn.ConnectConfig(ctx, p.config); err != nil {
		<-p.inUse
	}
	return conn, false, err
}

// release keeps only a connection that is in no transaction.
func (p *pool) release(conn *pgconn.PgConn) {
	if !conn.IsClosed() && conn.TxStatus() == 'I' {
		p.idle <- conn
	} else {
		hangUp(conn)
	}
	<-p.inUse
}

// close ends the idle connections. The pool can still be used.
func (p *pool) close() {
	for {
		select {
		case conn := <-p.idle:
			hangUp(conn)
		default:
			return
		}
	}
}

func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_ = conn.Close(ctx)
}

// query returns the value that the last of some statements has selected, if there is one.
func query(ctx context.Context, conn *pgconn.PgConn, sql string) ([]byte, error) {
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 || len(results[len(results)-1].Rows) == 0 {
		return nil, err
	}
	return base64.StdEncoding.AppendDecode(nil, results[len(results)-1].Rows[0][0])
}

// describe gives the cause in one line.
func (p *pool) describe(cause error) error {
	text := strings.ReplaceAll(cause.Error(), "\n\t", " ")
	if refusal, ok := errors.AsType[*pgconn.PgError](cause); ok {
		text = refusal.Message
	} else if errors.Is(cause, context.DeadlineExceeded) {
		text = "it does not answer in time"
	} else if failure, ok := errors.AsType[*net.OpError](cause); ok {
		text = failure.Err.Error()
	}
	address := net.JoinHostPort(p.config.Host, strconv.Itoa(int(p.config.Port)))
	return fmt.Errorf("cannot use the store, PostgreSQL at %s: %s", address, text)
}
