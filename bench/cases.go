package main

import "context"

// The tools, by the names of their programs. pulumi is platc with PLATC_PULUMI.
const (
	platc      = "platc"
	pulumi     = "pulumi"
	tofu       = "tofu"
	terragrunt = "terragrunt"
)

// A preparation sets up a workspace for its tool, and gives the command to time.
type preparation func(context.Context, *workspace) command

type benchCase struct {
	name, title string
	tools       []string
	prepare     preparation
	// readOnly cases are prepared once for all runs.
	readOnly bool
	// once is for a case whose result is a count, or a time that sleeps decide.
	once bool
}

// A group is one table of the report.
type group struct {
	name, title string
	cases       []benchCase
	columns     []figure
}

var groups = []group{
	{"overhead", "The tools' own costs", overheadCases, []figure{wall, cpu, memory}},
	{"paths", "Slow steps", pathCases, []figure{pathTime, wall, overPath, outage}},
	{"growth", "Ten times the size", growthCases(), []figure{wall, cpu, memory, stateSize}},
	{"starts", "Starts of a provider", startCases, []figure{starts, wall}},
	{"aws", "The AWS provider", awsCases, []figure{wall, memory, starts}},
}
