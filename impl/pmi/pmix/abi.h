/* The little of the PMIx standard's ABI that gompi uses, so that it builds
 * without PMIx's headers. A test compares it with them. */
#ifndef GOMPI_PMIX_ABI_H
#define GOMPI_PMIX_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ABI_SUCCESS = 0,
    ABI_ERR_NOT_FOUND = -46,
    ABI_MAX_NSLEN = 255,
    ABI_MAX_KEYLEN = 511,
    ABI_BOOL = 1,
    ABI_STRING = 3,
    ABI_INT = 6,
    ABI_UINT32 = 14,
    ABI_GLOBAL = 3
};

#define ABI_RANK_WILDCARD 0xfffffffeu

#define ABI_JOB_SIZE "pmix.job.size"
#define ABI_LOCAL_SIZE "pmix.local.size"
#define ABI_UNIV_SIZE "pmix.univ.size"
#define ABI_APPNUM "pmix.appnum"
#define ABI_COLLECT_DATA "pmix.collect"
#define ABI_TIMEOUT "pmix.timeout"
#define ABI_IMMEDIATE "pmix.immediate"

struct abi_proc {
    char nspace[ABI_MAX_NSLEN + 1];
    uint32_t rank;
};

struct abi_value {
    uint16_t type;
    union {
        bool flag;
        char *string;
        int integer;
        uint32_t uint32;
        void *widest[3];
    } data;
};

struct abi_info {
    char key[ABI_MAX_KEYLEN + 1];
    uint32_t flags;
    struct abi_value value;
};

#endif
