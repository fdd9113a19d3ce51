package cores

// vendorWord returns the first four letters of the processor's vendor.
func vendorWord() uint32

// Intel reports whether the processor is one of Intel's.
func Intel() bool { return vendorWord() == 'G'|'e'<<8|'n'<<16|'u'<<24 }

// AMD reports whether it is one of AMD's.
func AMD() bool { return vendorWord() == 'A'|'u'<<8|'t'<<16|'h'<<24 }
