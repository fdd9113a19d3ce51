package install

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// scratchMachine is this machine in a mount namespace, where what dpkg writes goes to memory.
// From outside, its files are below root, and those that were written are also below root+changes.
func scratchMachine(t *testing.T) (enter []string, root, changes string) {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("needs root, to give dpkg a copy of the machine")
	}
	if output, err := exec.CommandContext(t.Context(), "unshare", "--mount", "dpkg", "--version").CombinedOutput(); err != nil {
		t.Skipf("needs dpkg, and leave to make namespaces: %v: %s", err, output)
	}
	memory := realTempDir(t)
	holder := rig.Start(t, rig.Job{Timeout: slow, Program: "unshare", Args: []string{"--mount", "--propagation", "private", "sh", "-ec", `
		mount -t tmpfs none "$0"
		cd "$0"
		for folder in /etc /usr /var/cache /var/lib /var/log; do
			mkdir -p "changes$folder" "work$folder"
			mount -t overlay -o "lowerdir=$folder,upperdir=changes$folder,workdir=work$folder" none "$folder"
		done
		echo "$$ is ready"
		exec sleep infinity`, memory}})
	process := "/proc/" + strings.Fields(holder.Await("is ready"))[0]
	// The marker exists only in the namespace, so no command can run in another by mistake.
	return []string{"nsenter", "--mount=" + process + "/ns/mnt", "sh", "-c", `test -d "$0" && exec "$@"`, memory + "/changes"},
		process + "/root", memory + "/changes"
}

func checkDebianPackage(t *testing.T, deb string) {
	enter, root, changes := scratchMachine(t)
	triplet := strings.TrimSpace(run(t, "uname", "-m")) + "-linux-gnu"
	u, dir := user{enter: enter, prefix: "/usr/lib/" + triplet + "/gompi"}, t.TempDir()
	// The triggers would rebuild the index of every man page.
	dpkg := func(args ...string) { t.Helper(); u.sh(t, dir, `dpkg --no-triggers "$@"`, args...) }
	alternatives := func() string {
		t.Helper()
		return u.sh(t, dir, `for group in mpi mpirun "mpi-$1"; do update-alternatives --query "$group"; done`, triplet)
	}
	const chosen = `readlink -f /usr/bin/mpicc /usr/bin/mpiexec /usr/include/*/mpi`
	before, chosenBefore := alternatives(), u.sh(t, dir, chosen)

	dpkg("--install", deb)
	if got := u.sh(t, dir, chosen); got != chosenBefore {
		t.Errorf("installing changed the default MPI to\n%s", got)
	}
	checkVerbs(t, root+u.prefix)
	u.sh(t, dir, `update-alternatives --set mpi /usr/bin/mpicc.gompi
		update-alternatives --set mpirun /usr/bin/mpirun.gompi
		update-alternatives --set "mpi-$1" "$P/include"`, triplet)
	dpkg("--install", deb) // an upgrade keeps the choice
	u.buildProjects(t)

	out := u.sh(t, dir, `gcc "$1" -I"/usr/include/$2/mpi" -lmpi -o sum; mpirun.gompi -n 3 ./sum; gompi info
		zcat /usr/share/man/man1/mpiexec.1.gz; cat /usr/share/bash-completion/completions/mpirun
		. /usr/share/modules/init/sh; module load gompi; command -v mpifort`, source("sum.c"), triplet)
	for _, want := range []string{"sum 1..n = 6\n", "prefix: " + u.prefix + "\n", `.TH MPIEXEC 1 "" "gompi`, "_gompi_mpiexec()", u.prefix + "/bin/mpifort\n"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}

	u.sh(t, dir, `touch "$P/include/built_here.mod"`)
	dpkg("--remove", "gompi")
	if after := alternatives(); after != before {
		t.Errorf("the alternatives were\n%s\nand after removal are\n%s", before, after)
	}
	must(t, filepath.WalkDir(root+changes, func(path string, _ fs.DirEntry, err error) error {
		path = strings.TrimPrefix(path, root+changes)
		_, inside := os.Lstat(root + path)
		_, outside := os.Lstat(path)
		if inside == nil && outside != nil && (strings.HasPrefix(path, "/usr/") || strings.HasPrefix(path, "/etc/")) {
			t.Errorf("removal left %s", path)
		}
		return err
	}))
}
