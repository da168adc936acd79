package limits

// descriptorLimit is the most handles that Windows gives a process.
func descriptorLimit() int { return 1 << 24 }
