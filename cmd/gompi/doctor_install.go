package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/dropin"
	"gompi/impl/ch3/routes"
	"gompi/impl/gate"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/pmi/pmix"
	"gompi/impl/version"
	"gompi/launch"
)

func (p *patient) installation() finding {
	if _, err := dropin.Environ(p.prefix, nil); err != nil {
		return trouble.say("%v", err)
	}
	for _, file := range []string{"bin/mpiexec", "bin/mpicc", "include/mpi.h"} {
		if _, err := os.Stat(filepath.Join(p.prefix, file)); err != nil {
			return trouble.say("%s lacks %s; run `make install` again", p.prefix, file)
		}
	}
	return fine.say("gompi %s in %s", version.Gompi, p.prefix)
}

// inPath returns the file that a shell would run, or "".
func (p *patient) inPath(command string) string {
	for _, folder := range filepath.SplitList(p.getenv("PATH")) {
		file := filepath.Join(folder, command)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && unix.Access(file, unix.X_OK) == nil {
			return file
		}
	}
	return ""
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (p *patient) commandsInPath() finding {
	bin := filepath.Join(p.prefix, "bin")
	var foreign, missing []string
	for _, command := range []string{"mpiexec", "mpirun", "mpicc", "mpicxx", "mpifort", "mpif90"} {
		if found := p.inPath(command); found == "" {
			missing = append(missing, command)
		} else if !sameFile(found, filepath.Join(bin, command)) {
			foreign = append(foreign, found)
		}
	}
	switch {
	case foreign != nil:
		return caution.say("another MPI comes first, with %s; put %s at the front of PATH", strings.Join(foreign, ", "), bin)
	case missing != nil:
		return caution.say("it lacks %s; put %s at the front of PATH", strings.Join(missing, ", "), bin)
	}
	return fine.say("mpiexec and the compilers are this gompi's")
}

func (p *patient) settingsInEnvironment() finding {
	settings, unknown, err := param.Load(launch.Setenv(p.environ, "GOMPI_WARN_UNKNOWN=1"))
	_, checkpointErr := settings.ChosenRun()
	_, channelErr := routes.Choose(settings, pmi.InProcess(1)[0].Job(), p.getenv)
	if err = errors.Join(err, gate.CheckPortRange(settings.PortRange), channelErr); err != nil {
		return trouble.say("%s", strings.Join(append([]string{err.Error()}, unknown...), "\n"))
	}
	if checkpointErr != nil { // which mpiexec's options may yet settle
		unknown = append(unknown, checkpointErr.Error())
	}
	if unknown != nil {
		return caution.say("%s", strings.Join(unknown, "\n"))
	}
	var changed []string
	for _, s := range settings.All() {
		if s.Value != s.Default && s.Name != "GOMPI_WARN_UNKNOWN" {
			changed = append(changed, s.Name+"="+s.Value)
		}
	}
	return fine.say("%s", either(changed == nil, "all have their defaults", strings.Join(changed, " ")))
}

func (p *patient) launcher() finding {
	if p.settings.Singleton {
		return caution.say("GOMPI_SINGLETON makes each process a job of one rank; unset it for parallel jobs")
	}
	switch protocol, err := pmi.Foresee(p.getenv, func() error { return pmix.Load(p.settings.PMIxLibrary, p.getenv) }); {
	case err != nil:
		return trouble.say("%v", err)
	case protocol != "":
		return fine.say("it offers %s", protocol)
	}
	return fine.say("none has started this command; to check one, run `gompi doctor` under it")
}
