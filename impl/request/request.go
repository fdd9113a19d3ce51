// Package request holds the records of operations in flight.
package request

// ID names a request within its process.
type ID uint32

// Null is no request.
const Null ID = 0
