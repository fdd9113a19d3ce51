/* Calls into a libpmix that is loaded at run time. Those that return int give a PMIx status. */
#ifndef GOMPI_PMIX_LIBRARY_H
#define GOMPI_PMIX_LIBRARY_H

#include "abi.h"

#pragma GCC visibility push(hidden)

struct gompi_pmix {
    int (*init)(struct abi_proc *, struct abi_info *, size_t);
    int (*finalize)(const struct abi_info *, size_t);
    int (*abort)(int, const char *, struct abi_proc *, size_t);
    int (*put)(uint8_t, const char *, struct abi_value *);
    int (*commit)(void);
    int (*fence)(const struct abi_proc *, size_t, const struct abi_info *, size_t);
    int (*get)(const struct abi_proc *, const char *, const struct abi_info *, size_t, struct abi_value **);
    const char *(*error_string)(int);
    struct abi_proc self;
    int relay;         /* the end of the socket on which requests to abort arrive */
    char failure[512]; /* why the library did not load */
};

bool gompi_pmix_load(struct gompi_pmix *pmix, const char *path);
int gompi_pmix_init(struct gompi_pmix *pmix);
int gompi_pmix_finalize(struct gompi_pmix *pmix);
int gompi_pmix_put(struct gompi_pmix *pmix, const char *key, char *text);
int gompi_pmix_fence(struct gompi_pmix *pmix);
const char *gompi_pmix_explain(struct gompi_pmix *pmix, int status);

/* A value of another type counts as not found. The caller frees the text. */
int gompi_pmix_get_text(struct gompi_pmix *pmix, uint32_t rank, const char *key, int seconds, char **text);
int gompi_pmix_get_number(struct gompi_pmix *pmix, uint32_t rank, const char *key, uint32_t *number);

/* Starts a thread that turns "cmd=abort exitcode=N" into PMIx_Abort, which a
 * signal handler may not call. Returns the socket to send that to, or -errno. */
int gompi_pmix_start_relay(struct gompi_pmix *pmix);

#pragma GCC visibility pop

#endif
