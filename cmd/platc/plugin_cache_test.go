package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/platc/platc/internal/testing/testbed"
)

// CI often keeps platc's cache of schemas, and not Pulumi's of plugins. It is then the engine that first misses a plugin.

func TestCommunityPluginIsFoundWithItsSchemaCached(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	var asked atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Path)
		http.NotFound(w, r)
	}))
	defer server.Close()
	// acme is one of the Pulumiverse's. The toy plays it, since only its name matters.
	s.write("platform.yaml", `name: test
stages: [dev]
providers: {acme: {version: 1.0.0}}
components: {app: {resources: {bucket: {type: "acme:Bucket", properties: {name: logs}}}}}
users: {u: {components: [app]}}
`)
	s.env = append(s.env, "TOY_PACKAGE=acme", "PLATC_CACHE="+t.TempDir(), "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=false",
		"PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES=.*pulumiverse.*="+server.URL+"/community,.*="+server.URL+"/elsewhere")
	s.step(0, `dir=$PULUMI_HOME/plugins/resource-acme-v1.0.0; mkdir -p "$dir"
		printf '#!/bin/sh\nexec pulumi-resource-toy "$@"\n' > "$dir/pulumi-resource-acme"; chmod +x "$dir"/*
		platc check; rm -r "$dir"`)
	s.step(1, "platc plan")
	if path, _ := asked.Load().(string); !strings.HasPrefix(path, "/community/") {
		t.Errorf("the plugin was sought at %q", path)
	}
}

func TestBridgeStaysOffTheRegistryWithItsSchemaCached(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	testbed.Program(t, "pulumi-resource-terraform-provider")
	var asked atomic.Bool
	registry := httptest.NewUnstartedServer(http.NotFoundHandler())
	registry.Config.ConnState = func(net.Conn, http.ConnState) { asked.Store(true) }
	registry.Start()
	defer registry.Close()
	source := registry.Listener.Addr().String() + "/acme/random"
	s.write("platform.yaml", `name: test
stages: [dev]
providers: {random: {terraform: "`+source+`", version: 3.0.0}}
components: {app: {resources: {pet: {type: "random:Pet"}}}}
users: {u: {components: [app]}}
`)
	s.env = append(s.env, "PLATC_CACHE="+t.TempDir(), "RANDOM_PROVIDER="+testbed.Program(t, "terraform-provider-random"),
		"FOLDER=dynamic_tf_plugins/"+source+"/3.0.0/"+runtime.GOOS+"_"+runtime.GOARCH)
	s.step(0, `PATH=$(dirname "$RANDOM_PROVIDER"):$PATH; mkdir -p "$PULUMI_HOME/$FOLDER"; ln -s "$RANDOM_PROVIDER" "$PULUMI_HOME/$FOLDER/"
		platc apply u --yes; rm -r "$PULUMI_HOME/dynamic_tf_plugins"`)
	for _, command := range []string{"plan", "drift", "destroy u --yes"} {
		said := s.step(1, `PATH=$(dirname "$RANDOM_PROVIDER"):$PATH platc `+command)
		if !strings.Contains(said, "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION is set") || asked.Load() {
			t.Errorf("%s asked the registry: %v, and said\n%s", command, asked.Load(), said)
		}
	}
}
