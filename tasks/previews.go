package tasks

import "context"

// Previews returns those of the jobs that exist, in order, each with only the start of its metadata.
func (s *Store) Previews(ctx context.Context, ids []string) (jobs []Job, err error) {
	// Redis takes 50 µs for each.
	const atOnce = 200
	jobs = make([]Job, 0, len(ids))
	for len(ids) > 0 {
		replies, err := s.getJobs(ctx, PreviewLength, ids[:min(len(ids), atOnce)])
		if err != nil {
			return nil, err
		}
		for _, reply := range replies {
			if textAt(reply, 0) == "ok" {
				jobs = append(jobs, decodeRecord(reply).Job)
			}
		}
		ids = ids[len(replies):]
	}
	return jobs, nil
}
