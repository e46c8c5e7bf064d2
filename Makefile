TESTBED := $(or $(PLATC_TESTBED),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/platc-testbed)

.PHONY: build test lint bench testbed

build:
	go build -o bin/ ./cmd/platc

# Tests that need a program from `make testbed` are skipped without it.
test:
	go test -timeout 40m ./...

lint:
	testbed/install golangci-lint
	go vet ./...
	"$(TESTBED)/bin/golangci-lint" run ./...

bench:
	go run ./bench

testbed:
	testbed/install
