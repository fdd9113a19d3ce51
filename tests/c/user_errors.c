// Error classes, codes and strings that the program adds, and MPI_ERRORS_ABORT.
// ranks: 1
// flags: -pthread
// fails: raise: MPI_Comm_call_errhandler; the boiler is cold
// fails: abort: MPI_Send; dest; MPI_ERR_RANK
// peers: no
#include "check.h"

#ifdef MPI_ABI // it lacks MPICH's older names
#define MPIX_Delete_error_class MPI_Remove_error_class
#define MPIX_Delete_error_code MPI_Remove_error_code
#define MPIX_Delete_error_string MPI_Remove_error_string
#endif
#include <pthread.h>

static const char *string_of(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length = -1;
    MPI_Error_string(code, text, &length);
    CHECK_EQ(length, strlen(text));
    return text;
}

static int last_used(void) {
    int *value, found;
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &value, &found);
    return found ? *value : -1;
}

static int handled;
static void note(MPI_Comm *comm, int *code, ...) { handled = *comm == WORLD ? *code : -1; }

static void lifetime(void) {
    int before = last_used(), class, code, other;
    MPI_Add_error_class(&class);
    CHECK(class > before);
    CHECK_EQ(last_used(), class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_code(MPI_ERR_TAG, &other);
    CHECK_CLASS(class, class);
    CHECK_CLASS(code, class);
    CHECK_CLASS(other, MPI_ERR_TAG);
    CHECK_TEXT(string_of(code), "");
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "100%s second");
    MPI_Add_error_string(class, "");
    CHECK_TEXT(string_of(code), "100%s second");

    char long_text[MPI_MAX_ERROR_STRING + 2] = "";
    memset(long_text, 'x', MPI_MAX_ERROR_STRING + 1);
    CHECK_CLASS(MPI_Add_error_string(code, long_text), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_string(code, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_string(MPI_ERR_TAG, "mine"), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_code(code, &before), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_code(-1, &before), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_class(NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_class(MPI_ERR_TAG), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_class(other), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_code(class), MPI_ERR_ARG);

    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_call_errhandler(WORLD, code);
    CHECK_EQ(handled, code);

    // Strings go before their codes, and codes before their class.
    CHECK_CLASS(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_EQ(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_TEXT(string_of(code), "");
    CHECK_EQ(MPIX_Delete_error_string(class), MPI_SUCCESS);
    CHECK_CLASS(MPI_Remove_error_class(class), MPI_ERR_ARG);
    CHECK_EQ(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_CLASS(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_EQ(MPIX_Delete_error_class(class), MPI_SUCCESS);
    CHECK_EQ(MPIX_Delete_error_code(other), MPI_SUCCESS);
    CHECK_EQ(last_used(), before);
}

// Returns how many of its cycles went wrong.
static void *churn(void *cycles) {
    long wrong = 0;
    for (long i = 0; i < (long)cycles; i++) {
        int class, code;
        MPI_Add_error_class(&class);
        MPI_Add_error_code(class, &code);
        wrong += class_of(code) != class || MPI_Remove_error_code(code) || MPI_Remove_error_class(class);
    }
    return (void *)wrong;
}

int main(int argc, char **argv) {
    int early, provided;
    MPI_Add_error_class(&early);
    MPI_Add_error_string(early, "the boiler is cold");
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start();
    if (argc > 1) {
        if (strcmp(argv[1], "raise") == 0) MPI_Comm_call_errhandler(WORLD, early);
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ABORT);
        MPI_Send(&early, 1, MPI_INT, 77, 0, WORLD);
        return finish();
    }
    CHECK_EQ(last_used(), early);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    lifetime();

    pthread_t thread;
    void *wrong;
    pthread_create(&thread, NULL, churn, (void *)20000);
    CHECK(churn((void *)200000) == NULL);
    pthread_join(thread, &wrong);
    CHECK(wrong == NULL);
    long peak = peak_bytes();
    CHECK(churn((void *)500000) == NULL);
    CHECK(peak_bytes() - peak < 16 << 20);
    CHECK_EQ(last_used(), early);

    MPI_Finalize();
    CHECK_TEXT(string_of(early), "the boiler is cold");
    CHECK_EQ(MPI_Remove_error_string(early), MPI_SUCCESS);
    CHECK_EQ(MPI_Remove_error_class(early), MPI_SUCCESS);
    return finish();
}
