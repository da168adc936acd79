package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/jobgate/jobgate/backoff"
	"github.com/jobgate/jobgate/settings"
)

// ErrUnsupported is nil on Windows.
var ErrUnsupported error

// restarts follow failures, and the last one repeats.
var restarts = []mgr.RecoveryAction{
	{Type: mgr.ServiceRestart, Delay: 2 * time.Second},
	{Type: mgr.ServiceRestart, Delay: 10 * time.Second},
	{Type: mgr.ServiceRestart, Delay: 30 * time.Second},
}

const forgetFailuresAfter = time.Hour

// Install registers this program, where it lies, to start with Windows. It does
// all of that or nothing.
func (s Service) Install(config *settings.Config) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	manager, err := connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // the work is done
	installed, err := manager.CreateService(s.Name, self, mgr.Config{
		DisplayName: s.Name, Description: fmt.Sprintf("Runs jobgate %s with %s.", s.Role, config.File),
		StartType: mgr.StartAutomatic, ErrorControl: mgr.ErrorNormal, ServiceStartName: s.Account(),
	}, "service", "run", string(s.Role), "--name", s.Name, "--config", config.File)
	switch {
	case errors.Is(err, windows.ERROR_SERVICE_EXISTS):
		return fmt.Errorf("there is a service %s already: uninstall it, or give this one another --name", s.Name)
	case err != nil:
		return fmt.Errorf("cannot install the service %s: %w", s.Name, err)
	}
	defer installed.Close()
	if err := s.setUp(installed, config.Workerd); err != nil {
		return errors.Join(fmt.Errorf("cannot set up the service %s: %w", s.Name, err), installed.Delete())
	}
	return nil
}

func (s Service) setUp(installed *mgr.Service, daemon settings.Workerd) error {
	// By default a system shutdown waits 10 s. The minute is for kills and calls in progress.
	longestStop := daemon.Drain + daemon.CancelGrace + daemon.Lease + time.Minute
	milliseconds := uint32(min(longestStop.Milliseconds(), math.MaxInt32))
	if err := errors.Join(
		windows.ChangeServiceConfig2(installed.Handle, windows.SERVICE_CONFIG_PRESHUTDOWN_INFO, (*byte)(unsafe.Pointer(&milliseconds))),
		installed.SetRecoveryActions(restarts, uint32(forgetFailuresAfter.Seconds())),
	); err != nil {
		return err
	}
	// Wine does not know this setting.
	if err := installed.SetRecoveryActionsOnNonCrashFailures(true); err != nil && !errors.Is(err, windows.ERROR_INVALID_LEVEL) {
		return err
	}
	_ = eventlog.Remove(s.Name) // left over if `sc delete` removed the service
	return eventlog.InstallAsEventCreate(s.Name, eventlog.Info|eventlog.Warning|eventlog.Error)
}

// Uninstall waits for the service to stop, and removes it.
func (s Service) Uninstall(ctx context.Context) error {
	manager, err := connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // the work is done
	installed, err := manager.OpenService(s.Name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return fmt.Errorf("there is no service %s: if it was installed with --name, give that here too", s.Name)
	} else if err == nil {
		defer installed.Close()
		err = s.remove(ctx, installed)
	}
	if err != nil {
		return fmt.Errorf("cannot uninstall the service %s: %w", s.Name, err)
	}
	return nil
}

func (s Service) remove(ctx context.Context, installed *mgr.Service) error {
	command, err := s.command()
	if err != nil {
		return err
	}
	if !strings.Contains(command, fmt.Sprintf(" service run %s --name ", s.Role)) {
		return fmt.Errorf("it runs %s, which is not jobgate's %s", command, s.Role)
	}
	if err := stop(ctx, installed); err != nil {
		return err
	}
	if err := installed.Delete(); err != nil {
		return err
	}
	if err := eventlog.Remove(s.Name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// command reads the registry, because mgr's Config also asks for settings that Wine lacks.
func (s Service) command() (string, error) {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Services\`+s.Name, registry.QUERY_VALUE)
	if err != nil {
		return "", err
	}
	defer key.Close()
	command, _, err := key.GetStringValue("ImagePath")
	return command, err
}

func stop(ctx context.Context, installed *mgr.Service) error {
	for {
		status, err := installed.Query()
		if err != nil || status.State == svc.Stopped {
			return err
		}
		if status.Accepts&svc.AcceptStop != 0 {
			// It may have begun to stop since the query.
			_, err := installed.Control(svc.Stop)
			if err != nil && !errors.Is(err, windows.ERROR_SERVICE_CANNOT_ACCEPT_CTRL) && !errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
				return err
			}
		}
		if !backoff.Sleep(ctx, 100*time.Millisecond) {
			return errors.New("interrupted while it was stopping")
		}
	}
}

func connect() (*mgr.Mgr, error) {
	manager, err := mgr.Connect()
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return nil, errors.New("only an administrator may change services: open the prompt with \"Run as administrator\"")
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the service manager: %w", err)
	}
	return manager, nil
}
