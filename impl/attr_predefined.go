package impl

import (
	"gompi/impl/errs"
	"gompi/impl/pmi"
	"gompi/impl/request"
)

// PredefinedKey names an attribute that every communicator, or every window, answers.
type PredefinedKey uint8

// The predefined attributes.
const (
	TagUB PredefinedKey = iota
	Host
	IO
	WtimeIsGlobal
	UniverseSize
	LastUsedCode
	AppNum

	WinBase
	WinSize
	WinDispUnit
	WinCreateFlavor
	WinModel

	numPredefinedKeys
)

type predefinedAttr struct {
	key   Keyval
	value attrValue
	known bool
}

type predefinedAttrs [numPredefinedKeys]predefinedAttr

func (attrs *predefinedAttrs) init() {
	for i := range attrs {
		attrs[i].key = Keyval{object: CommObject, refs: 1, predefined: &attrs[i]}
		if PredefinedKey(i) >= WinBase {
			attrs[i].key.object = WinObject
		}
	}
	attrs[TagUB].set(request.MaxTag)
	attrs[Host].set(request.ProcNull)
	attrs[IO].set(request.AnySource)
	attrs[WtimeIsGlobal].set(0)
	attrs[LastUsedCode].set(errs.LastCode)
}

// describe adds what the launcher knows.
func (attrs *predefinedAttrs) describe(job pmi.Job) {
	if job.UniverseSize > 0 {
		attrs[UniverseSize].set(job.UniverseSize)
	}
	if job.AppNum >= 0 {
		attrs[AppNum].set(job.AppNum)
	}
}

// set stores the value as MPI_ATTR_PUT would, which is how the standard defines
// what each language reads.
func (a *predefinedAttr) set(value int) {
	a.known, a.value.word, a.value.origin = true, value, FortranInteger
	a.value.fillCell()
}

func (a *predefinedAttr) get(p *Process, reader Language) (value int, found bool, err error) {
	if !a.known {
		return 0, false, nil
	}
	value, err = a.value.view(p, reader)
	return value, err == nil, err
}

// PredefinedKeyval returns the keyval of a predefined attribute. It works before Init.
func (p *Process) PredefinedKeyval(key PredefinedKey) *Keyval { return &p.predefined[key].key }

// SetLastUsedCode sets the attribute MPI_LASTUSEDCODE. Error codes are the binding's.
func (p *Process) SetLastUsedCode(code int) { p.predefined[LastUsedCode].set(code) }
