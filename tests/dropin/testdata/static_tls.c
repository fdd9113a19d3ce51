/* As much thread-local storage of the fastest kind as a malloc replacement has. */
__thread char cache[3000] __attribute__((tls_model("initial-exec")));

char *thread_cache(void)
{
    return cache;
}
