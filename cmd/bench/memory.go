package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"dojo/internal/testbed"
)

func memory() table {
	return table{"memory", []string{"peak of dojo itself", "time of the run"}, []row{
		{"one-edit", withAgent("")},
		{"prints-1GB", withAgent(`yes "Reading the next file, and thinking about what it means." | head -c 1000000000`)},
		{"adds-50000-files", withAgent(`cd ../api/src
			for folder in $(seq 500); do
				mkdir "$folder"
				for file in $(seq 100); do echo "$folder $file" >"$folder/$file.txt"; done
			done`)},
		{"adds-500MB-file", withAgent(`head -c 500000000 /dev/urandom >../api/src/model.bin`)},
	}}
}

func withAgent(script string) func(*bench) []string {
	return func(b *bench) []string {
		bed := b.bed()
		bed.Project("api", "web")
		bed.Agent("edit_all\n" + script)
		peak := make(chan string)
		took := timed(func() {
			dojo := bed.Start("exec", "run", "--register", testbed.ItemID)
			go func() { peak <- watch(dojo.Process.Pid) }()
			dojo.Finish().Exits(0)
		})
		bed.WantLanded(testbed.ItemID)
		return []string{<-peak, milliseconds(took)}
	}
}

// watch follows a process's peak resident size until it ends. The figure from wait4 would include git and the agent.
func watch(pid int) string {
	peak := "Linux only"
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kibibytes int
		if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
			return peak
		}
		peak = fmt.Sprintf("%.0f MB", float64(kibibytes)*1024/1e6)
		time.Sleep(2 * time.Millisecond)
	}
}
