package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"goal/plugins"
)

// monitorPoll is how often a monitor that is starting is asked whether it is ready.
const monitorPoll = 20 * time.Millisecond

// monitor runs git's file system monitor where it pays, under a guard, until stop is called.
// The run does not wait for it, and only gets slower without it, so no failure is reported.
func (r *runner) monitor() (stop func()) {
	monitor, scope := r.ws.Repo.Monitor(), &r.pipeline.Agents.Catalog.Scope
	if monitor == nil {
		return func() {}
	}
	daemon, err := scope.Guard(context.Background(), monitor.Command())
	if err != nil {
		return func() {}
	}
	scope.Env = append(slices.Clone(scope.Env), plugins.MonitorVariable+"="+monitor.Parameters())

	running, end := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	tasks.Go(func() {
		_ = daemon.Cmd.Run()
		end()
	})
	tasks.Go(func() {
		for running.Err() == nil && !monitor.Begin() {
			time.Sleep(monitorPoll)
		}
		<-running.Done()
		monitor.End()
	})
	return func() {
		end()
		_ = daemon.End()
		tasks.Wait()
		monitor.Clear()
	}
}
