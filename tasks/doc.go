// Package tasks is jobgate's Go client. It adds jobs, and reads, follows, aborts, resets
// and deletes them, straight in the Redis that stores them. Start with [Open], [Store.Add]
// and [Store.Wait].
//
// Each job is an Asynq task. Each change is one Lua script, so it is atomic, runs on
// Redis's clock and is safe to send twice.
//
// The packages under this one serve jobgate's own gateways and workers, and may change
// in any release.
package tasks
