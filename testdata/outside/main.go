// This program uses platc from a module of its own, which can import nothing internal.
// It applies and then destroys ann/dev in the platform that it is given.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/platc/platc"
)

func main() {
	if os.Getenv("WITHOUT_INIT") == "" {
		platc.Init()
	}
	platform, err := platc.Open(os.Args[1], platc.Options{})
	check(err)
	var problems platc.Diagnostics
	problems, err = platform.Check(context.Background())
	check(err)
	fmt.Println(len(problems), "problems")

	for _, destroy := range []bool{false, true} {
		request := platc.Request{Stacks: []string{"ann/dev"}, Destroy: destroy, Progress: showStep}
		plan, err := platform.Plan(context.Background(), request)
		check(err)
		showStack(plan.Stacks[0])
		outcomes, err := platform.Apply(context.Background(), request, platc.Approval{Digest: plan.Digest})
		check(err)
		fmt.Println(outcomes[0].Summary)
	}
}

func showStack(stack *platc.StackPlan) {
	for _, component := range stack.Components {
		for _, change := range component.Changes {
			showChange(change)
		}
	}
}

func showChange(change platc.Change) { fmt.Println("planned:", change.Action, change.Address) }

func showStep(e platc.Event) {
	if e.Kind == platc.StepDone {
		fmt.Println("done:", e.Action, e.Address)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
