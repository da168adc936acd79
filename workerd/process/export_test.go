package process

import "os"

// Stdin lets a test give a job its input in steps.
func (in Input) Stdin() *os.File { return in.streams.stdin }
