package param

// Failures holds the settings of jobs that outlive some of their ranks.
type Failures struct {
	KeepSurvivors bool `env:"GOMPI_KEEP_SURVIVORS" default:"false" help:"Ranks go on when another dies, and get MPIX_ERR_PROC_FAILED. mpiexec -disable-auto-cleanup sets it; setting it by hand has no effect."`
}
