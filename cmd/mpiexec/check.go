package main

func checkFlags() []flag {
	return []flag{
		{"--check", "", "report errors in the program's use of MPI that usually pass unnoticed",
			func(r *request, _ []string) error { return r.global.assign([]string{"GOMPI_CHECK", "1"}) }},
	}
}
