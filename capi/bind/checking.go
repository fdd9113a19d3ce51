package bind

// findings is how a process that would exit with success, although --check has reported errors, reaches react.
type findings struct{}

func (findings) Error() string { return "--check has found errors" }
