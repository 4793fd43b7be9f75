#include "tools/bench/cores.h"

#include "core/clock.h"

#include <cblas.h>
#include <sched.h>
#include <sys/param.h>

#define WATCHED_SECONDS 0.012 /* over two ticks of the kernel's clock, at which a running thread's time is counted */
#define QUIET_SHARE 0.1
#define PATIENCE_SECONDS 5
#define MAX_THREADS 256

/* OpenBLAS exports this without declaring it: thread i calls `function` with `args + i * stride`. */
int gotoblas_pthread(int threads, void *function, void *args, int stride);

static const cpu_set_t *allowed_cores(void)
{
    static cpu_set_t allowed;
    if (CPU_COUNT(&allowed) == 0)
        sched_getaffinity(0, sizeof allowed, &allowed);
    return &allowed;
}

int cores_count(void)
{
    return MIN(openblas_get_num_threads(), MAX_THREADS);
}

/* To OpenBLAS, the caller is the last thread. */
void cores_pin(void)
{
    const cpu_set_t *allowed = allowed_cores();
    for (int core = 0, thread = openblas_get_num_threads() - 1; core < CPU_SETSIZE && thread >= 0; core++) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(core, &one);
        if (CPU_ISSET(core, allowed))
            openblas_setaffinity(thread--, sizeof one, &one);
    }
}

void cores_unpin(void)
{
    sched_setaffinity(0, sizeof(cpu_set_t), allowed_cores());
}

enum hone_status cores_await_quiet(struct hone_error *err)
{
    for (double deadline = hone_now() + PATIENCE_SECONDS; hone_now() < deadline;) {
        clock_t before = clock();
        hone_sleep(WATCHED_SECONDS);
        if ((double)(clock() - before) / CLOCKS_PER_SEC < QUIET_SHARE * WATCHED_SECONDS)
            return HONE_OK;
    }
    return hone_fail(err, HONE_DEVICE, "a library's threads never stop spinning; is OMP_WAIT_POLICY set?");
}

void cores_share_out(void (*work)(const struct share *share), void *context, size_t count)
{
    struct share shares[MAX_THREADS];
    size_t threads = (size_t)cores_count();
    for (size_t i = 0; i < threads; i++)
        shares[i] = (struct share){ context, count * i / threads, count * (i + 1) / threads };
    gotoblas_pthread((int)threads, (void *)work, shares, sizeof *shares);
}
