package process_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachStreamCarriesItsOwn(t *testing.T) {
	t.Parallel()
	job := start(t, "hear 1", "cat", "complain oh", `report {"percent":5}`, "exit 3")
	require.NoError(t, job.Send([]byte("facts")))
	job.Feed("input\r\n\x00\xff")

	assert.Equal(t, "facts\ninput\r\n\x00\xff", job.rest())
	assert.Equal(t, "oh\n", follow(t, job.Stderr).rest())
	assert.Equal(t, "{\"percent\":5}\n", follow(t, job.Reports).rest())
	assert.Equal(t, 3, job.exit().Code)
	assert.Empty(t, job.exit().Signal)
}

func TestLargeInputComesBackWhole(t *testing.T) {
	t.Parallel()
	job := start(t, "cat")
	input := strings.Repeat("0123456789abcdef", 1<<18)
	job.Feed(input)
	assert.Equal(t, len(input), strings.Count(job.rest(), "0123456789abcdef")*16)
}

func TestOutputWaitsForALateReader(t *testing.T) {
	t.Parallel()
	job := start(t, "write 4000", "complain last words", "report first", "mutter cut sho")
	reports := follow(t, job.Reports)
	assert.Equal(t, "first", reports.line())
	job.exit()
	assert.Len(t, job.rest(), 4000)
	assert.Equal(t, "last words\n", follow(t, job.Stderr).rest())
	assert.Equal(t, "cut sho", reports.rest())
}

// overfeed writes more to stdin than a pipe holds.
func (r running) overfeed() error {
	return within(r.t, func() error {
		_, err := r.Stdin().Write(make([]byte, 8<<20))
		return err
	})
}

func TestAJobNeedNotListen(t *testing.T) {
	t.Parallel()
	job := start(t, "await", "report done")
	for range 100 {
		require.NoError(t, job.Send(make([]byte, 100_000)))
	}
	require.Error(t, job.overfeed())
	assert.Equal(t, "done\n", follow(t, job.Reports).rest())
	assert.Zero(t, job.exit().Code)
	assert.NoError(t, job.Send([]byte("too late")))
}

func TestSentLinesKeepTheirOrderBehindABacklog(t *testing.T) {
	t.Parallel()
	job := start(t, "await", "hear 300")
	line := func(i int) string { return fmt.Sprint(i, strings.Repeat("x", i%3*5000)) }
	for i := range 300 {
		require.NoError(t, job.Send([]byte(line(i)+"\n")))
		if i == 200 {
			job.proceed()
		}
	}
	for i := range 300 {
		require.Equal(t, line(i), job.line())
	}
}

func TestSendRefusesTwoLinesInOne(t *testing.T) {
	t.Parallel()
	assert.ErrorContains(t, start(t, "hang").Send([]byte("a\nb")), "line break")
}

func TestAFloodEndsWithItsJob(t *testing.T) {
	t.Parallel()
	job := start(t, "flood")
	var flowing, ended sync.WaitGroup
	for _, stream := range []io.Reader{job.Stdout, job.Stderr, job.Reports} {
		flowing.Add(1)
		ended.Go(func() {
			_, before := io.CopyN(io.Discard, stream, 1<<20)
			flowing.Done()
			_, after := io.Copy(io.Discard, stream)
			assert.NoError(t, errors.Join(before, after))
		})
	}
	within(t, func() bool { flowing.Wait(); return true })
	job.Kill()
	within(t, func() bool { ended.Wait(); return true })
}

func TestASurvivorCannotKeepTheStreams(t *testing.T) {
	t.Parallel()
	for _, noisy := range []bool{false, true} {
		t.Run(fmt.Sprint("noisy=", noisy), func(t *testing.T) {
			t.Parallel()
			job := start(t, "handles", "say last words", "await")
			stdin, stdout, reports := holdStreams(t, job)
			defer stdin.Close()
			var survivor sync.WaitGroup
			t.Cleanup(func() {
				job.Close()
				survivor.Wait()
			})
			assert.Equal(t, "last words", job.line())
			for _, stream := range []io.Writer{stdout, reports} {
				survivor.Go(func() {
					for err := error(nil); noisy && err == nil; {
						_, err = io.WriteString(stream, "noise\n")
					}
				})
			}
			require.Error(t, job.overfeed())
			job.exit()
			assert.Empty(t, strings.Trim(job.rest()+follow(t, job.Reports).rest(), "noise\n"))
		})
	}
}
