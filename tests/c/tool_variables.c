// MPI_T's control variables, categories and events: before, during and after MPI, and from threads.
// ranks: 2
// flags: -pthread
// env: GOMPI_EAGER_LIMIT=65536
// peers: no
#include "check.h"
#include <pthread.h>

#define OK(call) CHECK_EQ(call, MPI_SUCCESS)

static MPI_T_cvar_handle control(const char *name, MPI_Datatype want_type, int want_scope, MPI_T_enum *choices) {
    int index, count, scope, bind;
    MPI_Datatype type;
    MPI_T_cvar_handle handle;
    OK(MPI_T_cvar_get_index(name, &index));
    OK(MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, choices, NULL, NULL, &bind, &scope));
    CHECK(type == want_type && scope == want_scope && bind == MPI_T_BIND_NO_OBJECT);
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    CHECK_EQ(count, 1);
    return handle;
}

static void write_settings(void) {
    MPI_T_enum choices;
    MPI_T_cvar_handle handle = control("GOMPI_EAGER_LIMIT", MPI_UNSIGNED_LONG_LONG, MPI_T_SCOPE_ALL_EQ, &choices);
    CHECK(choices == MPI_T_ENUM_NULL);
    unsigned long long limit = 0;
    OK(MPI_T_cvar_read(handle, &limit));
    const char *given = getenv("GOMPI_EAGER_LIMIT");
    CHECK_EQ(limit, given ? atoi(given) : 256 << 10);
    CHECK_EQ(MPI_T_cvar_write(handle, &(unsigned long long){-1}), MPI_T_ERR_INVALID);
    CHECK_EQ(MPI_T_cvar_write(handle, NULL), MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_write(handle, &(unsigned long long){100}));
    MPI_T_cvar_handle stale = handle;
    OK(MPI_T_cvar_handle_free(&handle));
    CHECK(handle == MPI_T_CVAR_HANDLE_NULL);
    CHECK_EQ(MPI_T_cvar_read(stale, &limit), MPI_T_ERR_INVALID_HANDLE);

    char name[32];
    int length = sizeof name, items, value;
    handle = control("GOMPI_WAIT", MPI_INT, MPI_T_SCOPE_ALL_EQ, &choices);
    OK(MPI_T_enum_get_info(choices, &items, name, &length));
    CHECK_TEXT(name, "GOMPI_WAIT");
    length = 4;
    OK(MPI_T_enum_get_item(choices, 2, &value, name, &length));
    CHECK_TEXT(name, "yie");
    length = 0;
    OK(MPI_T_enum_get_item(choices, 2, &value, name, &length));
    CHECK_EQ(length, sizeof "yield");
    CHECK_EQ(MPI_T_enum_get_item(choices, items, &value, name, &length), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQ(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &items, name, &length), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_cvar_write(handle, &items), MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_write(handle, &value));
    OK(MPI_T_cvar_read(handle, &items));
    CHECK_EQ(items, value);
    CHECK_EQ(MPI_T_cvar_get_index("GOMPI_", &value), MPI_T_ERR_INVALID_NAME);
    CHECK_EQ(MPI_T_cvar_handle_alloc(-1, NULL, &handle, &items), MPI_T_ERR_INVALID_INDEX);
}

static void settings_are_fixed(void) {
    MPI_T_cvar_handle handle = control("GOMPI_EAGER_LIMIT", MPI_UNSIGNED_LONG_LONG, MPI_T_SCOPE_READONLY, NULL);
    unsigned long long limit = 5;
    CHECK_EQ(MPI_T_cvar_write(handle, &limit), MPI_T_ERR_CVAR_SET_NEVER);
    OK(MPI_T_cvar_read(handle, &limit));
    CHECK_EQ(limit, 100);
}

// Above the written limit, a send waits for its receive.
static void limit_applies(void) {
    char data[200] = "";
    int done;
    MPI_Request request;
    MPI_Isend(data, 101, MPI_CHAR, next(), 0, WORLD, &request);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Recv((char[200]){0}, 101, MPI_CHAR, previous(), 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Every variable is in exactly one category.
static void categories(void) {
    int n, cvars, pvars, stamp, again, seen[2][256] = {{0}}, indices[256];
    OK(MPI_T_category_changed(&stamp));
    OK(MPI_T_category_get_num(&n));
    for (int i = 0; i < n; i++) {
        char name[64];
        int length = sizeof name, index, children, events;
        OK(MPI_T_category_get_info(i, name, &length, NULL, NULL, &cvars, &pvars, &children));
        OK(MPI_T_category_get_index(name, &index));
        OK(MPI_T_category_get_num_events(i, &events));
        CHECK(index == i && children == 0 && events == 0);
        OK(MPI_T_category_get_cvars(i, LENGTH(indices), indices));
        for (int j = 0; j < cvars; j++) seen[0][indices[j]]++;
        OK(MPI_T_category_get_pvars(i, LENGTH(indices), indices));
        for (int j = 0; j < pvars; j++) seen[1][indices[j]]++;
        fill(indices, 2, -1);
        OK(MPI_T_category_get_categories(i, 2, indices));
        OK(MPI_T_category_get_events(i, 2, indices));
        CHECK_EQ(indices[0], -1);
        OK(MPI_T_category_get_cvars(i, 1, indices));
        CHECK_EQ(indices[1], -1);
    }
    OK(MPI_T_cvar_get_num(&cvars));
    OK(MPI_T_pvar_get_num(&pvars));
    for (int i = 0; i < 256; i++)
        CHECK(seen[0][i] == (i < cvars) && seen[1][i] == (i < pvars));
    CHECK_EQ(MPI_T_category_get_cvars(n, 1, indices), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQ(MPI_T_category_get_cvars(0, 1, NULL), MPI_T_ERR_INVALID);
    CHECK_EQ(MPI_T_category_get_num(NULL), MPI_T_ERR_INVALID);
    OK(MPI_T_category_changed(&again));
    CHECK_EQ(again, stamp);
}

static void no_events(void) {
    int n = -1;
    MPI_Count time;
    MPI_Info info;
    MPI_T_event_registration none = NULL;
    OK(MPI_T_event_get_num(&n));
    CHECK_EQ(n, 0);
    n = -1;
    OK(MPI_T_source_get_num(&n));
    CHECK_EQ(n, 0);
    CHECK_EQ(MPI_T_event_get_index("send", &n), MPI_T_ERR_INVALID_NAME);
    const int by_index[] = {
        MPI_T_event_get_info(0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        MPI_T_event_handle_alloc(0, NULL, MPI_INFO_NULL, &none),
        MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        MPI_T_source_get_timestamp(0, &time),
    }, by_handle[] = {
        MPI_T_event_callback_get_info(none, MPI_T_CB_REQUIRE_NONE, &info),
        MPI_T_event_callback_set_info(none, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL),
        MPI_T_event_copy(NULL, &n),
        MPI_T_event_get_source(NULL, &n),
        MPI_T_event_get_timestamp(NULL, &time),
        MPI_T_event_handle_free(none, NULL, NULL),
        MPI_T_event_handle_get_info(none, &info),
        MPI_T_event_handle_set_info(none, MPI_INFO_NULL),
        MPI_T_event_read(NULL, 0, &n),
        MPI_T_event_register_callback(none, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, NULL, NULL),
        MPI_T_event_set_dropped_handler(none, NULL),
    };
    for (int i = 0; i < LENGTH(by_index); i++) CHECK_EQ(by_index[i], MPI_T_ERR_INVALID_INDEX);
    for (int i = 0; i < LENGTH(by_handle); i++) CHECK_EQ(by_handle[i], MPI_T_ERR_INVALID_HANDLE);
}

// Returns how many of its cycles went wrong.
static void *churn(void *cycles) {
    int n;
    long wrong = MPI_T_init_thread(MPI_THREAD_MULTIPLE, &n) != MPI_SUCCESS;
    for (long i = 0; i < (long)cycles; i++) {
        MPI_T_cvar_handle cvar;
        MPI_T_pvar_handle pvar;
        MPI_T_pvar_session session;
        wrong += MPI_T_cvar_handle_alloc(0, NULL, &cvar, &n) || MPI_T_cvar_handle_free(&cvar) ||
                 MPI_T_pvar_session_create(&session) || MPI_T_pvar_handle_alloc(session, 0, NULL, &pvar, &n) ||
                 MPI_T_pvar_session_free(&session);
    }
    return (void *)(wrong + MPI_T_finalize());
}

int main(void) {
    int n;
    CHECK_EQ(MPI_T_cvar_get_num(&n), MPI_T_ERR_NOT_INITIALIZED);
    CHECK_EQ(MPI_T_init_thread(77, &n), MPI_T_ERR_INVALID);
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &n));
    CHECK_EQ(n, MPI_THREAD_MULTIPLE);
    write_settings();
    categories();
    OK(MPI_T_finalize());
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);

    start();
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &n));
    settings_are_fixed();
    no_events();
    pthread_t thread;
    void *wrong;
    pthread_create(&thread, NULL, churn, (void *)20000);
    limit_applies();
    CHECK(churn((void *)50000) == NULL);
    pthread_join(thread, &wrong);
    CHECK(wrong == NULL);
    if (rank == 0) {
        long peak = peak_bytes();
        CHECK(churn((void *)350000) == NULL); // three objects a cycle
        CHECK(peak_bytes() - peak < 16 << 20);
    }
    MPI_Finalize();
    settings_are_fixed();
    OK(MPI_T_finalize());
    return finish();
}
