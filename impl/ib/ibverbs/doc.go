// Package ibverbs drives adapters through rdma-core's libibverbs. The library is
// loaded at run time, so that gompi starts on hosts without it. Its headers are
// needed to build, and the build tag ibverbs, which make sets, says they are there.
//
// The package never calls ibv_fork_init, which would take every page that has held
// a message away from the program's children. See verbs.Limits.ForkUnsafe.
package ibverbs
