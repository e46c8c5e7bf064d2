package main

import (
	"fmt"
	"io"
)

// A target is an upper limit on a figure of platc, or on its ratio to the same figure of another run.
type target struct {
	title, benchCase string
	figure           figure
	most             float64
	against          subject
	// aim is set where a miss is shown, and does not fail the benchmark.
	aim bool
}

func limit(title, benchCase string, f figure, most float64) target {
	return target{title: title, benchCase: benchCase, figure: f, most: most}
}

func (t target) times(benchCase, tool string) target {
	t.against = subject{benchCase, tool}
	return t
}

func (t target) asAim() target {
	t.aim = true
	return t
}

var targets = []target{
	limit("1,000 resources, against stock Pulumi", "create-1000", wall, 0.04).times("create-1000", pulumi),
	limit("1,000 resources, against OpenTofu", "create-1000", wall, 0.7).times("create-1000", tofu),
	limit("10,000 resources, against 1,000", "create-10000", wall, 12).times("create-1000", platc),
	limit("10 resources, against stock Pulumi", "create-10", wall, 0.5).times("create-10", pulumi),
	limit("1,000 resources in S3, against stock Pulumi", "s3-1000", wall, 0.1).times("s3-1000", pulumi),
	limit("50 stacks, against Terragrunt", "fleet", wall, 1).times("fleet", terragrunt),
	limit("`check` of 1,000 users, against 100", "check-1000", wall, 12).times("check-100", platc),
	limit("Memory for 10,000 resources", "create-10000", memory, 1500),
	limit("Memory for `check` of 1,000 users", "check-1000", memory, 1000),

	limit("Outage for a delete of 1 s", "outage", outage, 2),
	limit("Slow deletes at four depths, against the critical path", "depths", overPath, 1.15),
	limit("64 delete waits, against the critical path", "waits", overPath, 1.15),
	limit("A slow delete beside a wait, against the critical path", "beside-wait", overPath, 1.15),
	limit("A slow delete beside `serial` ones, against the critical path", "beside-serial", overPath, 1.15),
	limit("A slow create beside `deleteEarly`, against the critical path", "beside-early", overPath, 1.2).asAim(),
	limit("A slow create beside `late`, against the critical path", "beside-late", overPath, 1.2).asAim(),

	limit("CPU for ten times the `serial` deletes", "serial-5000", cpu, 15).times("serial-500", platc),
	limit("CPU for ten times the chain", "chain-5000", cpu, 15).times("chain-500", platc),
	limit("CPU for ten times the shrunk `forEach`", "shrink-5000", cpu, 15).times("shrink-500", platc),
	limit("CPU for ten times the replacements", "replace-5000", cpu, 15).times("replace-500", platc),
	limit("CPU for `dependsOn` between ten times the instances", "pairs-1000", cpu, 15).times("pairs-100", platc),
	limit("State for `dependsOn` between ten times the instances", "pairs-1000", stateSize, 11).times("pairs-100", platc),
	limit("Memory for `dependsOn` between two `forEach` of 1,000", "pairs-1000", memory, 500),

	limit("Starts of the provider in three phases", "starts-phases", starts, 1),
	limit("Starts of the provider to plan 10 stacks", "starts-plan", starts, 1),
	limit("Starts of the provider to apply 9 stacks", "starts-apply", starts, 1),

	limit("Planning 20 AWS stacks, against one", "aws-fleet", wall, 2).times("aws-plan", platc),
	limit("Planning 20 AWS stacks, against Terragrunt", "aws-fleet", wall, 0.1).times("aws-fleet", terragrunt),
}

// judge prints the targets whose cases have run, and counts those that are missed.
func (r results) judge(out io.Writer) (missed int) {
	fmt.Fprint(out, "\n### Targets\n\n| Target | At most | Measured | Met |\n| --- | --: | --: | --- |\n")
	for _, t := range targets {
		own := r[subject{t.benchCase, platc}]
		measured, format := t.figure.read(own), t.figure.format
		if own.runs == 0 || measured == 0 && !own.cutOff {
			continue
		}
		if t.against != (subject{}) {
			other := t.figure.read(r[t.against])
			if other == 0 {
				continue
			}
			measured, format = measured/other, "%.3g"
		}
		most, verdict := fmt.Sprintf(format, t.most), "yes"
		if t.aim {
			most += " (an aim)"
		}
		if measured > t.most || own.cutOff {
			if verdict = "no"; !t.aim {
				missed++
			}
		}
		fmt.Fprintf(out, "| %s | %s | %s%s | %s |\n", t.title, most, over(own), fmt.Sprintf(format, measured), verdict)
	}
	return missed
}
