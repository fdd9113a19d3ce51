package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

// copyTrialFlag makes `gompi doctor` the second process of its own trial.
const copyTrialFlag = "--copy-trial"

const trialText = "one copy is enough"

func (p *patient) singleCopy() finding {
	if !p.settings.SingleCopy {
		return fine.say("not used, since GOMPI_SINGLE_COPY is off")
	}
	err := p.tryCopy()
	refusal, refused := errors.AsType[unix.Errno](err)
	const slower = "so large messages are copied twice"
	switch scope := p.read("/proc/sys/kernel/yama/ptrace_scope"); {
	case err == nil:
		return fine.say("process_vm_readv works between two processes")
	case errors.Is(err, errNoTrial):
		return caution.say("%v; see to the limits above, and try again", err)
	case !refused:
		return trouble.say("%v, as a rank would; let the sandbox allow that call, or set GOMPI_SINGLE_COPY=0", err)
	case refusal == unix.EPERM && (scope == "2" || scope == "3"):
		return caution.say("Yama denies it (ptrace_scope is %s), %s; set `sysctl kernel.yama.ptrace_scope=1`%s",
			scope, slower, either(scope == "3", " from the next boot on", ""))
	case p.status("Seccomp") == "2":
		return caution.say("process_vm_readv fails under a seccomp filter (%v), %s; let the filter allow it, "+
			"as `docker run --cap-add SYS_PTRACE` does", refusal, slower)
	}
	return caution.say("process_vm_readv fails (%v), %s; it needs a kernel with CONFIG_CROSS_MEMORY_ATTACH, "+
		"and a security policy that allows ptrace", refusal, slower)
}

var errNoTrial = errors.New("cannot start a process to try it")

// trySingleCopy has a child read this process. As between two ranks, the reader is
// no ancestor, so Yama wants permission. A refusal is a unix.Errno.
func trySingleCopy() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	text := bytes.Clone([]byte(trialText))
	defer runtime.KeepAlive(text)
	var answer bytes.Buffer
	child := exec.CommandContext(ctx, "/proc/self/exe", "doctor", copyTrialFlag)
	child.Stdout = &answer
	question, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return fmt.Errorf("%w (%s)", errNoTrial, err.Error())
	}
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(child.Process.Pid), 0, 0, 0) // fails without Yama
	fmt.Fprintln(question, uintptr(mem.AddrOf(text)))
	if err = child.Wait(); err != nil {
		return fmt.Errorf("a process that calls process_vm_readv dies (%s)", err.Error())
	}
	var refusal unix.Errno
	if _, err = fmt.Sscan(answer.String(), &refusal); err != nil {
		return fmt.Errorf("%w (it answers %q)", errNoTrial, answer.String())
	}
	if refusal != 0 {
		return refusal
	}
	return nil
}

// readParent prints the error number of the trial, or 0.
func readParent() error {
	var address uintptr
	if _, err := fmt.Scan(&address); err != nil {
		return failure(exitUsage, "%s is for gompi's own use", copyTrialFlag)
	}
	got := make([]byte, len(trialText))
	local := unix.Iovec{Base: &got[0]}
	local.SetLen(len(got))
	_, err := unix.ProcessVMReadv(os.Getppid(), []unix.Iovec{local}, []unix.RemoteIovec{{Base: address, Len: len(got)}}, 0)
	refusal, _ := errors.AsType[unix.Errno](err)
	if err == nil && string(got) != trialText {
		refusal = unix.EIO
	}
	_, err = fmt.Println(int(refusal))
	return err
}
