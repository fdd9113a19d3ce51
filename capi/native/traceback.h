/* The hooks of runtime.SetCgoTraceback, whose documentation has their arguments. */
#ifndef GOMPI_TRACEBACK_H
#define GOMPI_TRACEBACK_H

#pragma GCC visibility push(hidden)

void gompi_go_context(void *argument);
void gompi_go_traceback(void *argument);
void gompi_go_symbolizer(void *argument);

#pragma GCC visibility pop

#endif
