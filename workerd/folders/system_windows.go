package folders

import "io/fs"

// changeTime is not in a Windows listing. There, a writer shows by its open handle.
func changeTime(fs.FileInfo) int64 { return 0 }
