// Package checkpoint tests checkpoints and restarts of real jobs, under mpiexec.
package checkpoint
