TESTBED := $(or $(PLATC_TESTBED),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/platc-testbed)

.PHONY: build test lint race api bench testbed

build:
	go build -o bin/ ./cmd/platc

# Tests that need a program from `make testbed` are skipped without it.
test:
	go test -timeout 60m ./...

lint:
	testbed/install golangci-lint
	go vet ./...
	"$(TESTBED)/bin/golangci-lint" run ./...

race:
	.ci/race

# Fails if the Go API has changed in a way that breaks programs written for the last release.
api:
	testbed/install apidiff
	go run ./internal/testing/apicheck "$(TESTBED)/bin/apidiff" internal/testing/apicheck/testdata

bench:
	go run ./bench

testbed:
	testbed/install
