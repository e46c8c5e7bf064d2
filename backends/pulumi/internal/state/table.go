package state

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lib/pq"
)

// A table keeps objects in PostgreSQL, in the rows that Pulumi's driver reads and writes. That driver will not do
// here: it cuts listings at 1,000 keys, fails one when a key goes meanwhile, and deadlocks when several run at once.
type table struct {
	db           *sql.DB
	name, prefix string
}

// row is the JSON in a row's data column.
type row struct {
	Data []byte `json:"data"`
}

// tableName admits only SQL names, since a table cannot be a query's parameter.
var tableName = regexp.MustCompile(`^([\pL_][\pL\d_$]*|"[^"]+")(\.([\pL_][\pL\d_$]*|"[^"]+"))?$`)

func openTable(_ context.Context, u url.URL, prefix string) (objects, error) {
	options := u.Query()
	name := cmp.Or(options.Get("table"), "pulumi_state")
	if !tableName.MatchString(name) {
		return nil, fmt.Errorf("%q is not the name of a table", name)
	}
	options.Del("table")
	if !options.Has("connect_timeout") && os.Getenv("PGCONNECT_TIMEOUT") == "" {
		options.Set("connect_timeout", "30")
	}
	u.RawQuery = options.Encode()
	connector, err := pq.NewConnector(u.String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	const connections = 8
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(time.Minute)
	return table{db, name, prefix}, nil
}

func noTable(err error) bool {
	var failure *pq.Error
	return errors.As(err, &failure) && failure.Code == "42P01"
}

func (t table) get(ctx context.Context, key string) ([]byte, error) {
	var text []byte
	err := t.db.QueryRowContext(ctx, "SELECT data FROM "+t.name+" WHERE key = $1", t.prefix+key).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) || noTable(err) {
		return nil, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	var r row
	err = json.Unmarshal(text, &r)
	return r.Data, err
}

func (t table) put(ctx context.Context, key string, data []byte, _ durability) error {
	text, err := json.Marshal(row{data})
	if err != nil {
		return err
	}
	upsert := func() error {
		_, err := t.db.ExecContext(ctx, "INSERT INTO "+t.name+" (key, data) VALUES ($1, $2)"+
			" ON CONFLICT (key) DO UPDATE SET data = excluded.data, updated_at = now()", t.prefix+key, string(text))
		return err
	}
	if err := upsert(); !noTable(err) {
		return err
	}
	// Of two processes that create the table together one fails, and can use it all the same.
	_, creating := t.db.ExecContext(ctx,
		"CREATE TABLE "+t.name+" (key text PRIMARY KEY, data json NOT NULL, updated_at timestamptz NOT NULL DEFAULT now());"+
			"CREATE INDEX ON "+t.name+" (key text_pattern_ops)")
	if err := upsert(); err != nil {
		return errors.Join(creating, err)
	}
	return nil
}

func (t table) remove(ctx context.Context, keys ...string) error {
	full := make(pq.StringArray, len(keys))
	for i, key := range keys {
		full[i] = t.prefix + key
	}
	if _, err := t.db.ExecContext(ctx, "DELETE FROM "+t.name+" WHERE key = ANY($1)", full); !noTable(err) {
		return err
	}
	return nil
}

var likeLiteral = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (t table) list(ctx context.Context, prefix string) (found []object, err error) {
	rows, err := t.db.QueryContext(ctx, "SELECT key, updated_at FROM "+t.name+" WHERE key LIKE $1", likeLiteral.Replace(t.prefix+prefix)+"%")
	if noTable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var o object
		if err := rows.Scan(&o.key, &o.modified); err != nil {
			return nil, err
		}
		o.key = strings.TrimPrefix(o.key, t.prefix)
		found = append(found, o)
	}
	slices.SortFunc(found, byKey)
	return found, rows.Err()
}

func (t table) close() error { return t.db.Close() }
