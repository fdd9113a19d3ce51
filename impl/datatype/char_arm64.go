package datatype

// charFormat is the format of C's plain char.
const charFormat = FormatUint8
