# The steps of .ci/run, which also installs the programs that the tests use.
other_systems := windows darwin
# The packages that have files which Linux does not build.
by_system = $(shell GOOS=linux go list -f '{{if .IgnoredGoFiles}}{{.Dir}}{{end}}' ./...)

.PHONY: check test quick race lint vet cross bench scale drill soak dist

check: race lint vet cross

test:
	go test ./...

# Leaves out the packages that try the whole product, and the tests that need a slow program.
quick:
	go test -short -vet=off -p 4 -skip AtSize $$(go list ./... | grep -Ev '/(integration|deploy|examples|compat/(clients|dotnet))(/|$$)')

race:
	GOFLAGS="$$(go env GOFLAGS) -race -count=1 -timeout=30m" $(MAKE) --no-print-directory test

# The linter's cache holds absolute paths, so two checkouts cannot share one.
lint: export GOLANGCI_LINT_CACHE = $(HOME)/.cache/jobgate-lint/$(firstword $(shell pwd | cksum))
lint: export CGO_ENABLED = 0
lint:
	golangci-lint run ./...
	for system in $(other_systems); do GOOS=$$system golangci-lint run $(by_system) || exit; done

vet:
	CGO_ENABLED=0 go vet ./...

cross:
	for system in $(other_systems); do CGO_ENABLED=0 GOOS=$$system go build ./... || exit; done

dist:
	deploy/dist

# The rest is not part of check, and needs a quiet machine.

# It also needs Debian's gearman-job-server, gearman-tools and chromium.
bench:
	CGO_ENABLED=0 go test ./integration/bench -run '^$$' -bench . -benchtime 1x -timeout 30m

scale:
	CGO_ENABLED=0 go test ./integration/scale -run '^$$' -bench . -benchtime 1x -timeout 30m

# The fault drill, and every other test that has a full size.
drill:
	FULL_SIZE=1 go test ./... -run AtSize -p 1 -count 1 -v -timeout 2h

soak:
	FULL_SIZE=1 go test ./integration/scale -run Soak -count 1 -v -timeout 30m
