package main

import (
	"errors"
	"strings"
)

func profileFlags() []flag {
	return []flag{
		{"--profile", "", "at the end, print the time in MPI by call and rank, and who waited for whom",
			func(r *request, _ []string) error { return r.global.assign([]string{"GOMPI_PROFILE", "1"}) }},
		{"--trace", "FILE", "write a timeline of all calls and messages, which Perfetto opens",
			func(r *request, v []string) error {
				if strings.TrimSpace(v[0]) == "" || strings.HasPrefix(v[0], "-") {
					return errors.New("the file's name is missing, as in --trace job.json")
				}
				return r.global.assign([]string{"GOMPI_TRACE", v[0]})
			}},
	}
}
