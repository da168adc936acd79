package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jobgate/jobgate/cmd/jobgate/internal/cli"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/exit"
	"github.com/jobgate/jobgate/cmd/jobgate/internal/screen"
	"github.com/jobgate/jobgate/gateway/api"
	"github.com/jobgate/jobgate/tasks"
)

func addCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add TYPE [METADATA | -]",
		Short: "Add a job, or many",
		Long: "Add a job, or many, and print their ids.\n\n" +
			"The metadata - is read from stdin. An empty TYPE makes an untyped job.\n" +
			"With --wait it prints the job's final metadata instead, and exits with its outcome.",
		Example: `  jobgate jobs add Echo hello --wait
  jobgate jobs add Ocr --file request.xml
  make-request | jobgate jobs add Ocr -
  jobgate jobs add --lines jobs.jsonl`,
		SuggestFor:        []string{"new", "create", "submit", "enqueue", "run"},
		Args:              cli.Words(0, 2, ""),
		ValidArgsFunction: firstOnly(completeTypes),
		RunE:              inSession(addJobs),
	}
	flags := command.Flags()
	flags.String("file", "", "read the metadata from a `FILE`")
	flags.String("lines", "", "add a job for each JSON line of a `FILE` (- is stdin), all or none")
	flags.String("user-token", "", "the `TOKEN` under which SOAP clients list the job")
	flags.String("id", "", "the job's `GUID`, which makes it safe to repeat the command")
	addWaitFlags(command)
	return command
}

func addWaitFlags(command *cobra.Command) {
	command.Flags().BoolP("wait", "w", false, "show the progress, and exit with the outcome")
	addTimeoutFlag(command)
}

func (s *session) checkWait() error {
	if s.Has("timeout") && !s.Is("wait") {
		return s.Misuse("--timeout goes only with --wait")
	}
	return nil
}

func addJobs(s *session, words []string) error {
	if err := s.checkWait(); err != nil {
		return err
	}
	jobs, err := s.newJobs(words)
	if err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	return s.reportAdded(s.api.Add(s.Ctx, jobs))
}

// reportAdded prints the ids of new jobs, or waits for them.
func (s *session) reportAdded(ids []string, err error) error {
	if failed, _ := errors.AsType[*net.OpError](err); exit.CodeOf(err) == exit.Unreachable && (failed == nil || failed.Op != "dial") {
		return fmt.Errorf("%w\nIf only the answer was lost, all was added: see `jobgate jobs list`", err)
	} else if err != nil {
		return err
	}
	switch {
	case s.Is("wait") && s.Has("lines"):
		s.Aside.Say("Added %s.", screen.Count(len(ids), "job"))
		return s.withinTimeout(func() error { return s.awaitBatch(ids) })
	case s.Is("wait"):
		s.Aside.Say("Added job %s.", ids[0])
		return s.withinTimeout(func() error { return s.awaitResult(ids[0]) })
	case s.Is("json"):
		return screen.JSON(s.Out, api.Added{IDs: ids})
	}
	_, err = fmt.Fprintln(s.Out, screen.Block(strings.Join(ids, "\n")))
	return err
}

func (s *session) newJobs(words []string) (_ []tasks.NewJob, err error) {
	if err := cmp.Or(s.AtMostOne("lines", "file"), s.AtMostOne("lines", "id"),
		cli.CheckText("an argument", strings.Join(words, " ")+s.Text("user-token"))); err != nil {
		return nil, err
	}
	job := tasks.NewJob{ID: s.Text("id"), UserToken: s.Optional("user-token")}
	if len(words) > 0 {
		job.Type = &words[0]
	}
	switch {
	case len(words) == 2 && (s.Has("file") || s.Has("lines")):
		return nil, s.Misuse("the metadata is given twice: as an argument, and in a file")
	case s.Has("lines"):
		return s.jobLines(job)
	case len(words) == 0:
		return nil, s.Misuse("name the job's type, as in `jobgate jobs add Echo hello`")
	case s.Has("id") && job.ID == "":
		return nil, s.Misuse("--id is empty")
	case s.Has("file"):
		job.Metadata = new("")
		*job.Metadata, err = s.readText(s.Text("file"))
	case len(words) == 2 && words[1] == "-":
		job.Metadata = new("")
		*job.Metadata, err = s.readText("-")
	case len(words) == 2:
		job.Metadata = &words[1]
	case mayHoldInput(s.InOrStdin()):
		// To read it could swallow a loop's input; to pass over it could lose the metadata.
		return nil, s.Misuse("is stdin the metadata? If so, end the command with -, and otherwise with ''")
	}
	return []tasks.NewJob{job}, err
}

func (s *session) jobLines(defaults tasks.NewJob) ([]tasks.NewJob, error) {
	text, err := s.readText(s.Text("lines"))
	if err != nil {
		return nil, err
	}
	jobs, err := parseJobLines(text, defaults, s.Config.Limits.Batch)
	if err != nil {
		return nil, exit.Refused.Errorf("--lines %s: %w; no job was added", s.Text("lines"), err)
	}
	return jobs, nil
}

func mayHoldInput(stdin io.Reader) bool {
	file, _ := stdin.(*os.File)
	info, err := file.Stat()
	return err == nil && (info.Mode()&fs.ModeNamedPipe != 0 || info.Mode().IsRegular() && info.Size() > 0)
}

func (s *session) awaitResult(id string) error {
	job, err := s.showProgress(id, s.Aside)
	switch {
	case err != nil:
		return err
	case s.Is("json") && job.Status != tasks.NotFound:
		err = screen.JSON(s.Out, job)
	case job.Status == tasks.Completed:
		err = s.printWhole(orEmpty(job.Metadata))
	}
	return cmp.Or(err, outcome(job))
}

// printWhole alters nothing unless a person reads it, since a program may take it as its input.
func (s *session) printWhole(text string) error {
	if screen.IsTerminal(s.OutOrStdout()) && text != "" {
		text = strings.TrimSuffix(screen.Block(text), "\n") + "\n"
	}
	_, err := io.WriteString(s.Out, text)
	return err
}
