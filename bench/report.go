package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
)

type subject struct{ benchCase, tool string }

type results map[subject]measurement

var toolTitles = map[string]string{platc: "platc", pulumi: "Stock Pulumi", tofu: "OpenTofu", terragrunt: "Terragrunt"}

// A figure is one number of a measurement: a column of a table, or what a target limits.
type figure struct {
	title, format string
	read          func(measurement) float64
}

var (
	wall      = figure{"Time", "%.2f s", func(m measurement) float64 { return m.wall.Seconds() }}
	cpu       = figure{"CPU", "%.2f s", func(m measurement) float64 { return m.cpu.Seconds() }}
	memory    = figure{"Peak memory", "%.0f MB", func(m measurement) float64 { return float64(m.memory) / 1e6 }}
	stateSize = figure{"State", "%.2f MB", func(m measurement) float64 { return float64(m.stateBytes) / 1e6 }}
	starts    = figure{"Starts of the provider", "%.0f", func(m measurement) float64 { return float64(m.starts) }}
	outage    = figure{"Outage", "%.2f s", func(m measurement) float64 { return m.outage.Seconds() }}
	pathTime  = figure{"Critical path", "%.0f s", func(m measurement) float64 { return m.criticalPath.Seconds() }}
	overPath  = figure{"Time ÷ critical path", "%.2f", func(m measurement) float64 { return m.wall.Seconds() / m.criticalPath.Seconds() }}
)

// of is empty for a figure that was not taken.
func (f figure) of(m measurement) string {
	if f.read(m) == 0 {
		return ""
	}
	return over(m) + fmt.Sprintf(f.format, f.read(m))
}

// over marks the figures of a run that was killed at its time limit.
func over(m measurement) string {
	if m.cutOff {
		return "over "
	}
	return ""
}

// write prints a table for each group that has results.
func (r results) write(out io.Writer) {
	fmt.Fprintln(out, hardware())
	for _, g := range groups {
		var rows []string
		for _, c := range g.cases {
			rows = append(rows, r.rows(c, g.columns)...)
		}
		if len(rows) == 0 {
			continue
		}
		fmt.Fprintf(out, "\n### %s\n\n| Case | Tool |", g.title)
		for _, column := range g.columns {
			fmt.Fprintf(out, " %s |", column.title)
		}
		fmt.Fprintf(out, " Runs | Time ÷ platc's |\n| --- | --- |%s\n%s", strings.Repeat(" --: |", len(g.columns)+2), strings.Join(rows, ""))
	}
}

func (r results) rows(c benchCase, columns []figure) (rows []string) {
	title := c.title
	for _, tool := range c.tools {
		m, ok := r[subject{c.name, tool}]
		if !ok {
			continue
		}
		cells := []string{title, toolTitles[tool]}
		for _, column := range columns {
			cells = append(cells, column.of(m))
		}
		ratio := ""
		if own, ok := r[subject{c.name, platc}]; ok && tool != platc && !own.cutOff {
			ratio = fmt.Sprintf("%s%.1f", over(m), m.wall.Seconds()/own.wall.Seconds())
		}
		rows, title = append(rows, fmt.Sprintf("| %s | %d | %s |\n", strings.Join(cells, " | "), m.runs, ratio)), ""
	}
	return rows
}

func hardware() string {
	processor, _ := os.ReadFile("/proc/cpuinfo")
	sizes, _ := os.ReadFile("/proc/meminfo")
	text := fmt.Sprintf("%d cores of %s", runtime.NumCPU(), cmp.Or(procField(string(processor), "model name"), "an unknown CPU"))
	if total := kilobytes(string(sizes), "MemTotal"); total > 0 {
		text += fmt.Sprintf(", %d GiB of memory", total>>20)
	}
	return fmt.Sprintf("%s, %s/%s, %s.", text, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
