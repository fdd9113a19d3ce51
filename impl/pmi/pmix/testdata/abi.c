/* Compiles and runs cleanly only if abi.h agrees with PMIx's own header. */
#include <assert.h>
#include <pmix.h>
#include <string.h>

#include "abi.h"

#define SAME(name) static_assert(ABI_##name == (PMIX_##name), #name)
#define SAME_TEXT(name) assert(strcmp(ABI_##name, PMIX_##name) == 0)
#define SAME_SIZE(type) static_assert(sizeof(struct abi_##type) == sizeof(pmix_##type##_t), #type)
#define SAME_FIELD(type, field)                                                                      \
    static_assert(offsetof(struct abi_##type, field) == offsetof(pmix_##type##_t, field) &&          \
                      sizeof((struct abi_##type *)0)->field == sizeof((pmix_##type##_t *)0)->field, \
                  #field)

SAME(SUCCESS);
SAME(ERR_NOT_FOUND);
SAME(MAX_NSLEN);
SAME(MAX_KEYLEN);
SAME(BOOL);
SAME(STRING);
SAME(INT);
SAME(UINT32);
SAME(GLOBAL);
SAME(RANK_WILDCARD);
SAME_SIZE(proc);
SAME_SIZE(value);
SAME_SIZE(info);
SAME_FIELD(proc, nspace);
SAME_FIELD(proc, rank);
SAME_FIELD(value, type);
SAME_FIELD(value, data.flag);
SAME_FIELD(value, data.string);
SAME_FIELD(value, data.integer);
SAME_FIELD(value, data.uint32);
SAME_FIELD(info, key);
SAME_FIELD(info, flags);
SAME_FIELD(info, value);
static_assert(sizeof(pmix_scope_t) == sizeof(uint8_t) && sizeof(pmix_status_t) == sizeof(int), "arguments");

int main(void)
{
    SAME_TEXT(JOB_SIZE);
    SAME_TEXT(LOCAL_SIZE);
    SAME_TEXT(UNIV_SIZE);
    SAME_TEXT(APPNUM);
    SAME_TEXT(COLLECT_DATA);
    SAME_TEXT(TIMEOUT);
    SAME_TEXT(IMMEDIATE);
    return 0;
}
