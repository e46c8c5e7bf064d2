package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/lib/pq" // the driver "postgres"

	"github.com/platc/platc/internal/testing/testbed"
)

// TestDifferentialPostgres plays each history through platc on one server and through OpenTofu on another, with the
// same provider program. After every step the two servers must hold the same.
func TestDifferentialPostgres(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "pulumi-resource-terraform-provider")
	provider, tofu := testbed.Program(t, "terraform-provider-postgresql"), testbed.Program(t, "tofu")
	ours, theirs := startPgServer(t), startPgServer(t)

	forEachSeed(t, func(t *testing.T, h *history) {
		prefix := fmt.Sprintf("s%d_", h.seed)
		steps, peer := pgHistory(h.random, prefix, h.seed%3 == 0), newOpenTofu(t, tofu, provider)
		onBoth := func(statements string) {
			t.Helper()
			ours.exec(t, statements)
			theirs.exec(t, statements)
		}
		onBoth("CREATE SCHEMA " + prefix + "data")
		for _, table := range pgTables {
			onBoth("CREATE TABLE " + prefix + "data." + table + " ()")
		}
		// A login that never changes stays under config, so that both ways to give it are played.
		rotates, login := slices.ContainsFunc(steps, func(s *pgStep) bool { return s.rotates }), ""

		for i, step := range steps {
			h.begin(step.edits)
			if step.rotates {
				onBoth("ALTER ROLE " + login + " NOLOGIN")
			}
			if step.rotates || i == 0 {
				login = fmt.Sprint(prefix, "login", i)
				onBoth("CREATE ROLE " + login + " LOGIN SUPERUSER")
			}
			if step.byHand != "" {
				onBoth(step.byHand)
			}

			peer.apply(step, theirs.settings(login))

			config := ours.settings(login)
			declared := fields{"terraform": "terraform-provider-postgresql", "config": config}
			if rotates {
				delete(config, "username")
				declared["credentials"] = fields{"username": "${env('DB_LOGIN')}"}
				h.env = append(h.env, "DB_LOGIN="+login) // the last value counts
			}
			// One operation at a time: two grants on one table fail with "tuple concurrently updated".
			h.apply(fields{"postgresql": declared}, fields{"db": fields{"resources": step.platcResources()}}, []string{"db"},
				"--refresh", "--parallel", "1")

			got, want := ours.catalog(t, prefix), theirs.catalog(t, prefix)
			if !slices.Equal(got, want) {
				t.Fatalf("the servers differ\nonly OpenTofu's has: %s\nonly platc's has: %s", rowsNotIn(want, got), rowsNotIn(got, want))
			}
			if len(want) == 0 {
				t.Fatal("the catalog is empty, so nothing was compared")
			}
			onBoth(fmt.Sprintf(pgStamp, prefix, i))
		}
	})
}

func rowsNotIn(rows, others []string) (text string) {
	for _, row := range rows {
		if !slices.Contains(others, row) {
			text += "\n  " + row
		}
	}
	return text
}

// terraform gives the object's type and arguments in Terraform's spelling. nameOf writes a reference to the name of
// another object.
func (s *pgStep) terraform(o pgObject, nameOf func(pgObject) string) (typ string, arguments fields) {
	ref := func(id int) string { return nameOf(*pgFind(s.after, id)) }
	switch o.kind {
	case pgRole:
		return "role", fields{"name": o.name, "connection_limit": o.connections}
	case pgSchema:
		return "schema", fields{"name": o.name, "owner": ref(o.role)}
	case pgMembership:
		return "grant_role", fields{"role": ref(o.role), "grant_role": ref(o.target), "with_admin_option": o.mayPassOn}
	}
	arguments = fields{"database": "postgres", "role": ref(o.role), "privileges": o.privileges, "with_grant_option": o.mayPassOn}
	if o.kind == pgSchemaGrant {
		arguments["object_type"], arguments["schema"] = "schema", ref(o.target)
	} else {
		arguments["object_type"], arguments["schema"], arguments["objects"] = "table", s.prefix+"data", o.tables
	}
	return "grant", arguments
}

// formerName is the resource's name before this step renamed it, or else "".
func (s *pgStep) formerName(o pgObject) string {
	if old := pgFind(s.before, o.id); old != nil && old.resource != o.resource {
		return old.resource
	}
	return ""
}

// pgIgnored is a role's own list of memberships, which would fight with the resources that grant them.
var pgIgnored = []string{"roles"}

func (s *pgStep) platcResources() fields {
	resources := fields{}
	for _, o := range s.after {
		typ, arguments := s.terraform(o, func(other pgObject) string { return "${resources." + other.resource + ".name}" })
		properties := fields{}
		for name, value := range arguments {
			properties[name[:1]+pascalCase(name)[1:]] = value
		}
		resource := fields{"type": "postgresql:" + pascalCase(typ), "properties": properties}
		if o.kind == pgRole {
			resource["ignoreChanges"] = pgIgnored
		}
		if former := s.formerName(o); former != "" {
			resource["movedFrom"] = []string{former}
		}
		resources[o.resource] = resource
	}
	return resources
}

func pascalCase(snakeCase string) (joined string) {
	for word := range strings.SplitSeq(snakeCase, "_") {
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return joined
}

// openTofu is a folder to run OpenTofu in.
type openTofu struct {
	*sandbox
	program string
}

const pgProviderSource = "cyrilgdn/postgresql"

// newOpenTofu points OpenTofu at the provider's program. With dev_overrides it needs no init, and asks no registry.
func newOpenTofu(t *testing.T, program, provider string) openTofu {
	s := newSandbox(t)
	s.write("tofurc", fmt.Sprintf("provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", pgProviderSource, filepath.Dir(provider)))
	s.env = append(s.env, "TF_CLI_CONFIG_FILE="+filepath.Join(s.dir, "tofurc"))
	// Only to save time: OpenTofu starts the provider several times a run, and would make keys for each.
	s.env = append(s.env, "TF_DISABLE_PLUGIN_TLS=1", "GOMAXPROCS=1", "GOGC=400")
	return openTofu{s, program}
}

func (o openTofu) apply(step *pgStep, settings fields) {
	o.t.Helper()
	resources, moves := []fields{}, []fields{}
	for _, object := range step.after {
		// Only roles and schemas are referred to, and their kinds are named like their types.
		typ, arguments := step.terraform(object, func(other pgObject) string {
			return fmt.Sprintf("${postgresql_%s.%s.name}", other.kind, other.resource)
		})
		typ = "postgresql_" + typ
		if object.kind == pgRole {
			arguments["lifecycle"] = fields{"ignore_changes": pgIgnored}
		}
		if former := step.formerName(object); former != "" {
			moves = append(moves, fields{"from": typ + "." + former, "to": typ + "." + object.resource})
		}
		resources = append(resources, fields{typ: fields{object.resource: arguments}})
	}
	config, err := json.Marshal(fields{
		"terraform": fields{"required_providers": fields{"postgresql": fields{"source": pgProviderSource}}},
		"provider":  fields{"postgresql": settings}, "resource": resources, "moved": moves,
	})
	if err != nil {
		o.t.Fatal(err)
	}
	o.write("main.tf.json", string(config))
	cmd := exec.CommandContext(o.t.Context(), o.program, "apply", "-auto-approve", "-input=false", "-no-color", "-parallelism=1")
	cmd.Dir, cmd.Env = o.dir, o.env
	if output, err := cmd.CombinedOutput(); err != nil {
		o.t.Fatalf("OpenTofu cannot apply this step, so the test should not have made it up: %v\n%s\n%s", err, output, config)
	}
}

// pgServer is a PostgreSQL server that all seeds share. Each has a prefix for its names.
type pgServer struct {
	db   *sql.DB
	port int
}

func startPgServer(t *testing.T) pgServer {
	address := testbed.Postgres(t)
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	port, err := strconv.Atoi(parsed.Port())
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("postgres", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return pgServer{db, port}
}

// settings are the provider's, and are spelt alike in both tools.
func (s pgServer) settings(login string) fields {
	return fields{"host": "127.0.0.1", "port": s.port, "sslmode": "disable", "username": login}
}

func (s pgServer) exec(t *testing.T, statements string) {
	t.Helper()
	if _, err := s.db.ExecContext(t.Context(), statements); err != nil {
		t.Fatalf("%s: %v", statements, err)
	}
}

// pgStamp writes the step's number on each role and schema that has none yet. One that a tool drops and creates
// again loses its stamp, so the catalogs differ although the names are the same.
const pgStamp = `DO $$ DECLARE object text; BEGIN
	FOR object IN
		SELECT 'ROLE ' || rolname FROM pg_roles
			WHERE starts_with(rolname, '%[1]s') AND shobj_description(oid, 'pg_authid') IS NULL
		UNION ALL SELECT 'SCHEMA ' || nspname FROM pg_namespace
			WHERE starts_with(nspname, '%[1]s') AND obj_description(oid, 'pg_namespace') IS NULL
	LOOP
		EXECUTE 'COMMENT ON ' || object || ' IS ''since step %[2]d''';
	END LOOP;
END $$`

// pgCatalog gives one line for each fact about the names that start with $1. An object on which nothing was ever
// granted has no list of privileges, which means the same as the default list.
const pgCatalog = `
	SELECT format('role %s: limit %s, login %s, createdb %s, inherit %s, settings %s, %s', rolname, rolconnlimit,
			rolcanlogin, rolcreatedb, rolinherit, rolconfig, coalesce(shobj_description(oid, 'pg_authid'), 'new'))
		FROM pg_roles WHERE starts_with(rolname, $1)
	UNION ALL SELECT format('%s is a member of %s, admin %s', pg_get_userbyid(member), pg_get_userbyid(roleid), admin_option)
		FROM pg_auth_members WHERE starts_with(pg_get_userbyid(member), $1)
	UNION ALL SELECT format('schema %s: owner %s, %s', nspname, pg_get_userbyid(nspowner), coalesce(obj_description(oid, 'pg_namespace'), 'new'))
		FROM pg_namespace WHERE starts_with(nspname, $1)
	UNION ALL SELECT format('%s has %s on schema %s, grantable %s', pg_get_userbyid(grantee), privilege_type, nspname, is_grantable)
		FROM pg_namespace, aclexplode(coalesce(nspacl, acldefault('n', nspowner))) WHERE starts_with(nspname, $1)
	UNION ALL SELECT format('%s has %s on table %s, grantable %s', pg_get_userbyid(grantee), privilege_type, relname, is_grantable)
		FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace, aclexplode(coalesce(relacl, acldefault('r', relowner)))
		WHERE starts_with(nspname, $1)
	ORDER BY 1`

func (s pgServer) catalog(t *testing.T, prefix string) (facts []string) {
	t.Helper()
	rows, err := s.db.QueryContext(t.Context(), pgCatalog, prefix)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var fact string
		if err := rows.Scan(&fact); err != nil {
			t.Fatal(err)
		}
		facts = append(facts, fact)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return facts
}
