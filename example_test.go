package platc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/platc/platc"
)

// Plan a stack, and apply that plan by its digest.
func Example() {
	platc.Init() // in a program, the first call in main
	ctx := context.Background()

	platform, err := platc.Open(copyOfExample(), platc.Options{})
	if err != nil {
		log.Fatal(err)
	}
	request := platc.Request{Stacks: []string{"ann/dev"}}
	plan, err := platform.Plan(ctx, request)
	if err != nil {
		log.Fatal(err)
	}
	for _, component := range plan.Stacks[0].Components {
		for _, change := range component.Changes {
			fmt.Println(change.Action, change.Address)
		}
	}

	outcomes, err := platform.Apply(ctx, request, platc.Approval{Digest: plan.Digest})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcomes[0].Stack, outcomes[0].Summary)
	// Output:
	// create site.page
	// ann/dev 1 created
}

func ExamplePlatform_Check() {
	dir := copyOfExample()
	if err := os.WriteFile(filepath.Join(dir, "users", "bob.yaml"), []byte("components: [sight]\n"), 0o644); err != nil {
		log.Fatal(err)
	}
	platform, err := platc.Open(dir, platc.Options{})
	if err != nil {
		log.Fatal(err)
	}

	problems, err := platform.Check(context.Background())
	for _, problem := range problems {
		fmt.Println(problem.At, problem.Code)
	}
	fmt.Println(errors.Is(err, platc.ErrInvalid))
	// Output:
	// users/bob.yaml:1:14 unknown-component
	// true
}

// A portal saves a plan, and applies it once someone has approved it. Here the order was edited in between.
func ExamplePlatform_Apply_stalePlan() {
	ctx, dir := context.Background(), copyOfExample()
	platform, err := platc.Open(dir, platc.Options{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := platform.Plan(ctx, platc.Request{Stacks: []string{"ann/dev"}})
	if err != nil {
		log.Fatal(err)
	}
	var saved bytes.Buffer
	if err := platc.WritePlan(&saved, plan, "json"); err != nil {
		log.Fatal(err)
	}

	edited := "components: [{component: site, params: {title: Hello}}]\n"
	if err := os.WriteFile(filepath.Join(dir, "users", "ann.yaml"), []byte(edited), 0o644); err != nil {
		log.Fatal(err)
	}

	approved, err := platc.ReadPlan(&saved)
	if err != nil {
		log.Fatal(err)
	}
	_, err = platform.Apply(ctx, platc.Request{}, platc.Approval{Plan: approved, Reviewed: true})
	if errors.Is(err, platc.ErrStale) {
		fmt.Println("nothing was changed: plan again")
	}
	// Output: nothing was changed: plan again
}

// A destroy is planned and approved like any other change, and the platform's policies judge it.
func ExamplePlatform_Apply_destroy() {
	ctx := context.Background()
	platform, err := platc.Open(copyOfExample(), platc.Options{})
	if err != nil {
		log.Fatal(err)
	}
	prod := []string{"ann/prod"}
	for _, request := range []platc.Request{
		{Stacks: prod},
		{Stacks: prod, Destroy: true},
		{Stacks: prod, Destroy: true, Override: []string{"keep-prod"}},
	} {
		plan, err := platform.Plan(ctx, request)
		if errors.Is(err, platc.ErrRefused) {
			fmt.Println(plan.Stacks[0].Notices[0].Message)
			continue
		} else if err != nil {
			log.Fatal(err)
		}
		outcomes, err := platform.Apply(ctx, request, platc.Approval{Plan: plan})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(outcomes[0].Summary)
	}
	// Output:
	// 1 created
	// policy keep-prod denies the delete of site.page: Only ops remove things from prod.
	// 1 deleted
}
