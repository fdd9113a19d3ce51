package bind

import (
	"gompi/capi/abi"
	"gompi/impl/errs"
)

// userCodes outlives MPI_Finalize, since its calls work at any time.
var userCodes errs.UserCodes

func addErrorClass() (int, error) {
	defer publishLastUsedCode()
	return userCodes.AddClass()
}

func addErrorCode(class int) (int, error) {
	defer publishLastUsedCode()
	return userCodes.AddCode(class, class > abi.MPI_SUCCESS && class <= classMask && meaningOf(int32(class)) != "")
}

func addErrorString(code int, text string) error {
	if len(text) > abi.MPI_MAX_ERROR_STRING {
		return errs.New(errs.Arg, "argument string has %d characters: the limit is %d", len(text), abi.MPI_MAX_ERROR_STRING)
	}
	return userCodes.AddString(code, text)
}

func removeErrorClass(class int) error {
	defer publishLastUsedCode()
	return userCodes.RemoveClass(class)
}

func removeErrorCode(code int) error {
	defer publishLastUsedCode()
	return userCodes.RemoveCode(code)
}

func publishLastUsedCode() { proc.SetLastUsedCode(userCodes.LastUsed()) }
