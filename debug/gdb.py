# Lets gdb's backtrace go on from gompi into the program that called it, on x86-64:
#
#     gdb -x PREFIX/share/gompi/gdb.py PROGRAM
#
# Go code runs on a stack of its own, and its debugging information ends there.
# Its frame pointers lead back to where crosscall2 saved the registers of C.
import collections
import struct

import gdb
import gdb.unwinder

GompiFrameId = collections.namedtuple("GompiFrameId", "sp pc")


class GompiUnwinder(gdb.unwinder.Unwinder):
    # In the order of crosscall2's frame. Its frame pointer is the address of the saved rbp.
    SAVED = ("rbx", "r12", "r13", "r14", "r15", "rbp", "rip")

    def __call__(self, frame):
        if frame.architecture().name() != "i386:x86-64":
            return None
        pc, sp = frame.read_register("rip"), frame.read_register("rsp")
        if not self.awaits_go(int(pc)):
            return None
        try:
            (cgocallback,) = self.words(int(sp) - 16, 1)
            (crosscall2,) = self.words(cgocallback, 1)
            saved = self.words(crosscall2 - 8 * self.SAVED.index("rbp"), len(self.SAVED))
        except gdb.MemoryError:
            return None
        caller = frame.create_unwind_info(GompiFrameId(sp, pc))
        for name, value in zip(self.SAVED + ("rsp",), saved + (crosscall2 + 16,)):
            caller.add_saved_register(name, gdb.Value(value).cast(sp.type))
        return caller

    @staticmethod
    def awaits_go(pc):
        """Whether pc follows the call that runtime.cgocallback makes on Go's stack."""
        try:
            function = gdb.block_for_pc(pc).function
        except (AttributeError, RuntimeError):  # code without debugging information
            return False
        if function is None or function.name != "runtime.cgocallback":
            return False
        return bytes(gdb.selected_inferior().read_memory(pc - 2, 2)) == b"\xff\xd0"  # call *%rax

    @staticmethod
    def words(address, count):
        return struct.unpack("%dq" % count, gdb.selected_inferior().read_memory(address, 8 * count))


gdb.unwinder.register_unwinder(None, GompiUnwinder("gompi"), replace=True)
