// Package ib tests whole jobs over the ib channel, and `gompi ib`, with the soft provider.
package ib
