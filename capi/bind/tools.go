package bind

import (
	"errors"

	"gompi/capi/abi"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/tool"
)

// The C side of MPI_T. Its descriptions come through addresses that may be null.

var tools *tool.Interface

var toolCodes = [tool.NumErrors]int32{
	tool.ErrInvalid:        abi.MPI_T_ERR_INVALID,
	tool.ErrNotInitialized: abi.MPI_T_ERR_NOT_INITIALIZED,
	tool.ErrInvalidIndex:   abi.MPI_T_ERR_INVALID_INDEX,
	tool.ErrInvalidName:    abi.MPI_T_ERR_INVALID_NAME,
	tool.ErrInvalidHandle:  abi.MPI_T_ERR_INVALID_HANDLE,
	tool.ErrInvalidSession: abi.MPI_T_ERR_INVALID_SESSION,
	tool.ErrSetNever:       abi.MPI_T_ERR_CVAR_SET_NEVER,
	tool.ErrNoStartStop:    abi.MPI_T_ERR_PVAR_NO_STARTSTOP,
	tool.ErrNoWrite:        abi.MPI_T_ERR_PVAR_NO_WRITE,
}

var meterClasses = [...]int{
	tool.Level:     abi.MPI_T_PVAR_CLASS_LEVEL,
	tool.Counter:   abi.MPI_T_PVAR_CLASS_COUNTER,
	tool.Aggregate: abi.MPI_T_PVAR_CLASS_AGGREGATE,
}

// controlTextRoom is the count of a control variable that takes any text.
const controlTextRoom = 4096

// toolCode is what an MPI_T call returns for err, which may come from the glue's checks.
func toolCode(err error) int32 {
	if e, ok := errors.AsType[tool.Error](err); ok {
		return toolCodes[e]
	}
	if errs.ClassOf(err) == errs.Intern {
		return abi.MPI_ERR_INTERN
	}
	return abi.MPI_T_ERR_INVALID
}

// initTools grants any level, since every call takes the process's lock.
func initTools(required int) (int, error) {
	if required < abi.MPI_THREAD_SINGLE || required > abi.MPI_THREAD_MULTIPLE {
		return 0, tool.ErrInvalid
	}
	tools.Init()
	return required, nil
}

func tell[T int32 | int](a mem.Addr, value int) {
	if a != 0 {
		*mem.At[T](a) = T(value)
	}
}

// tellString stores as much of s as fits, and its length with the NUL. Without
// room, it stores the length that s needs.
func tellString(to, length mem.Addr, s string) {
	if length == 0 {
		return
	}
	n := len(s) + 1
	if room := int(*mem.At[int32](length)); to != 0 && room > 0 {
		storeString(to, room, s)
		n = min(n, room)
	}
	tell[int32](length, n)
}

// A description is where the three get_info calls want a name and its help.
type description struct{ name, nameLength, help, helpLength mem.Addr }

func (d description) tell(name, help string) {
	tellString(d.name, d.nameLength, name)
	tellString(d.help, d.helpLength, help)
}

func describeCategory(index int, d description, controls, meters, categories mem.Addr) error {
	category, err := tool.At(tools.Categories(), index)
	if err != nil {
		return err
	}
	d.tell(category.Name, category.Help)
	tell[int32](controls, len(category.Controls))
	tell[int32](meters, len(category.Meters))
	tell[int32](categories, 0)
	return nil
}

// tellMembers stores the first indices of a list of a category's, unless finding the category failed.
func tellMembers(members []int, err error, room int, to mem.Addr) error {
	switch {
	case err != nil:
		return err
	case room < 0 || room > 0 && to == 0:
		return tool.ErrInvalid
	}
	for i, index := range members[:min(room, len(members))] {
		tell[int32](to.Plus(4*i), index)
	}
	return nil
}

func describeControl(index int, d description, verbosity, datatype, enumeration, bind, scope mem.Addr) error {
	v, err := tool.At(tools.Controls(), index)
	if err != nil {
		return err
	}
	d.tell(v.Name, v.Help)
	tell[int32](verbosity, abi.MPI_T_VERBOSITY_TUNER_BASIC)
	tell[int32](datatype, controlType(v))
	tell[int](enumeration, truth(v.Kind == param.Choice)*(index+1))
	tell[int32](bind, abi.MPI_T_BIND_NO_OBJECT)
	if tools.Writable() {
		tell[int32](scope, abi.MPI_T_SCOPE_ALL_EQ)
	} else {
		tell[int32](scope, abi.MPI_T_SCOPE_READONLY)
	}
	return nil
}

func controlType(v param.Variable) int {
	switch v.Kind {
	case param.Choice, param.Integer:
		return abi.MPI_INT
	case param.Text:
		return abi.MPI_CHAR
	default:
		return abi.MPI_UNSIGNED_LONG_LONG
	}
}

// enumerated returns the control variable whose index is one below the handle.
func enumerated(handle int) (param.Variable, error) {
	v, err := tool.At(tools.Controls(), handle-1)
	if err != nil || v.Kind != param.Choice {
		return v, tool.ErrInvalidHandle
	}
	return v, nil
}

func describeEnumeration(handle int, count, name, nameLength mem.Addr) error {
	v, err := enumerated(handle)
	if err == nil {
		tell[int32](count, len(v.Choices))
		tellString(name, nameLength, v.Name)
	}
	return err
}

func describeItem(handle, index int, value, name, nameLength mem.Addr) error {
	v, err := enumerated(handle)
	if err != nil {
		return err
	}
	choice, err := tool.At(v.Choices, index)
	if err == nil {
		tell[int32](value, index)
		tellString(name, nameLength, choice)
	}
	return err
}

func openControl(index int) (handle, count int, err error) {
	if handle, err = tools.OpenControl(index); err == nil && tools.Controls()[index].Kind == param.Text {
		return handle, controlTextRoom, nil
	}
	return handle, 1, err
}

func readControl(handle int, to mem.Addr) error {
	switch v, err := tools.ReadControl(handle); {
	case err != nil:
		return err
	case to == 0:
		return tool.ErrInvalid
	case controlType(v) == abi.MPI_CHAR:
		storeString(to, controlTextRoom, v.Text)
	case controlType(v) == abi.MPI_INT:
		tell[int32](to, v.Number)
	default:
		tell[int](to, v.Number)
	}
	return nil
}

func (c *call) writeControl(handle int, from mem.Addr) error {
	switch v, err := tools.ReadControl(handle); {
	case err != nil:
		return err
	case from == 0:
		return tool.ErrInvalid
	case controlType(v) == abi.MPI_CHAR:
		return tools.WriteControl(handle, c.string(1, "buf"))
	case controlType(v) == abi.MPI_INT:
		return tools.WriteControl(handle, v.Spell(int(*mem.At[int32](from))))
	default:
		return tools.WriteControl(handle, v.Spell(*mem.At[int](from)))
	}
}

func describeMeter(index int, d description, verbosity, class, datatype, enumeration, bind, readOnly, continuous, atomic mem.Addr) error {
	m, err := tool.At(tools.Meters(), index)
	if err != nil {
		return err
	}
	level := m.Class == tool.Level
	d.tell(m.Name, m.Help)
	tell[int32](verbosity, abi.MPI_T_VERBOSITY_USER_BASIC)
	tell[int32](class, meterClasses[m.Class])
	if level { // as in MPICH
		tell[int32](datatype, abi.MPI_UNSIGNED)
	} else {
		tell[int32](datatype, abi.MPI_UNSIGNED_LONG_LONG)
	}
	tell[int](enumeration, 0)
	tell[int32](bind, abi.MPI_T_BIND_NO_OBJECT)
	tell[int32](readOnly, truth(level))
	tell[int32](continuous, truth(level))
	tell[int32](atomic, truth(!level))
	return nil
}

func meterIndex(name string, class int) (int, error) {
	index, err := tools.MeterIndex(name)
	if err == nil && meterClasses[tools.Meters()[index].Class] != class {
		return 0, tool.ErrInvalidName
	}
	return index, err
}

func readMeter(session, handle int, to mem.Addr) error {
	switch value, class, err := tools.Read(session, handle); {
	case err != nil:
		return err
	case to == 0:
		return tool.ErrInvalid
	case class == tool.Level:
		tell[int32](to, value)
	default:
		tell[int](to, value)
	}
	return nil
}

func writeMeter(session, handle int, from mem.Addr) error {
	if from == 0 {
		return tool.ErrInvalid
	}
	_, err := tools.Exchange(session, handle, func() int { return *mem.At[int](from) })
	return err
}

func readAndResetMeter(session, handle int, to mem.Addr) error {
	if to == 0 {
		return tool.ErrInvalid
	}
	value, err := tools.Exchange(session, handle, func() int { return 0 })
	if err == nil {
		tell[int](to, value)
	}
	return err
}
