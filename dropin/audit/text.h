/* What the audit library needs of string.h, which it cannot link. */
#ifndef GOMPI_AUDIT_TEXT_H
#define GOMPI_AUDIT_TEXT_H

#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

/* Returns what follows start in text, or NULL if text starts otherwise. */
static inline const char *after(const char *text, const char *start)
{
    for (; *start; start++, text++)
        if (*text != *start)
            return NULL;
    return text;
}

/* Returns where text ends: at the separator, or at its terminating zero. */
static inline const char *end_of(const char *text, char separator)
{
    while (*text && *text != separator)
        text++;
    return text;
}

static inline const char *base_name(const char *path, const char *end)
{
    while (end > path && end[-1] != '/')
        end--;
    return end;
}

#endif
