// Package cluster runs jobs across the hosts that cluster.sh makes of
// namespaces, under real launchers and on networks that fail. It needs root:
// run it with `make test-cluster`.
package cluster
