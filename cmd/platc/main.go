// Command platc compiles a platform's YAML to Pulumi stacks, and plans and applies them.
package main

import (
	"os"

	"github.com/platc/platc/internal/app/cli"
)

func main() { os.Exit(cli.Main()) }
