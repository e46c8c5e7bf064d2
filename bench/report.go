package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
)

type subject struct{ benchCase, tool string }

type results map[subject]measurement

var toolTitles = map[string]string{platc: "platc", pulumi: "Stock Pulumi", tofu: "OpenTofu", terragrunt: "Terragrunt"}

// timeTargets bound the time of a case on platc, as a share of another time.
var timeTargets = []struct {
	title, benchCase string
	against          subject
	most             float64
}{
	{"1,000 resources, against stock Pulumi", "create-1000", subject{"create-1000", pulumi}, 1.0 / 25},
	{"1,000 resources, against OpenTofu", "create-1000", subject{"create-1000", tofu}, 0.7},
	{"10,000 resources, against 1,000", "create-10000", subject{"create-1000", platc}, 12},
	{"10 resources, against stock Pulumi", "create-10", subject{"create-10", pulumi}, 0.5},
	{"1,000 resources in S3, against stock Pulumi", "s3-1000", subject{"s3-1000", pulumi}, 1.0 / 10},
	{"50 stacks, against Terragrunt", "fleet", subject{"fleet", terragrunt}, 1},
	{"`check` of 1,000 users, against 100", "check-1000", subject{"check-100", platc}, 12},
}

var memoryTargets = []struct {
	title, benchCase string
	most             int
}{
	{"Memory for 10,000 resources", "create-10000", 1500e6},
	{"Memory for `check` of 1,000 users", "check-1000", 1000e6},
}

func (r results) write(out io.Writer) {
	fmt.Fprintf(out, "%s\n\n| Case | Tool | Time | CPU | Peak memory | Runs | Time ÷ platc's |\n| --- | --- | --: | --: | --: | --: | --: |\n", hardware())
	for _, c := range cases {
		title := c.title
		for _, tool := range c.tools {
			m, ok := r[subject{c.name, tool}]
			if !ok {
				continue
			}
			ratio := ""
			if own, ok := r[subject{c.name, platc}]; ok && tool != platc {
				ratio = fmt.Sprintf("%.1f", m.wall.Seconds()/own.wall.Seconds())
			}
			fmt.Fprintf(out, "| %s | %s | %.2f s | %.2f s | %s | %d | %s |\n", title, toolTitles[tool], m.wall.Seconds(), m.cpu.Seconds(), megabytes(m.memory), m.runs, ratio)
			title = ""
		}
	}

	fmt.Fprint(out, "\n| Target | At most | Measured | Met |\n| --- | --: | --: | --- |\n")
	met := map[bool]string{true: "yes", false: "no"}
	for _, target := range timeTargets {
		if own, other := r[subject{target.benchCase, platc}], r[target.against]; own.runs > 0 && other.runs > 0 {
			ratio := own.wall.Seconds() / other.wall.Seconds()
			fmt.Fprintf(out, "| %s | %g | %.3g | %s |\n", target.title, target.most, ratio, met[ratio <= target.most])
		}
	}
	for _, target := range memoryTargets {
		if used := r[subject{target.benchCase, platc}].memory; used > 0 {
			fmt.Fprintf(out, "| %s | %s | %s | %s |\n", target.title, megabytes(target.most), megabytes(used), met[used <= target.most])
		}
	}
}

func megabytes(bytes int) string {
	if bytes == 0 {
		return "not read"
	}
	return fmt.Sprintf("%d MB", bytes/1e6)
}

func hardware() string {
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	memory, _ := os.ReadFile("/proc/meminfo")
	text := fmt.Sprintf("%d cores of %s", runtime.NumCPU(), cmp.Or(procField(string(cpu), "model name"), "an unknown CPU"))
	if total := kilobytes(string(memory), "MemTotal"); total > 0 {
		text += fmt.Sprintf(", %d GiB of memory", total>>20)
	}
	return fmt.Sprintf("%s, %s/%s, %s.", text, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
