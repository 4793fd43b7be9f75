#include "tools/bench/footprint.h"

#include "core/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WATCHED_SECONDS 5

static double cpu_ms(clockid_t clock)
{
    struct timespec used = { 0 };
    clock_gettime(clock, &used);
    return 1e3 * (double)used.tv_sec + 1e-6 * (double)used.tv_nsec;
}

enum hone_status print_footprint(pid_t pid, struct hone_error *err)
{
    char line[256];
    clockid_t clock;
    double kib = 0;
    snprintf(line, sizeof line, "/proc/%d/status", (int)pid);
    FILE *status = clock_getcpuclockid(pid, &clock) == 0 ? fopen(line, "r") : NULL;
    if (!status)
        return hone_fail(err, HONE_IO, "cannot inspect process %d", (int)pid);
    hone_sleep(1);
    double before = cpu_ms(clock);
    hone_sleep(WATCHED_SECONDS);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            kib = strtod(line + strlen("VmRSS:"), NULL);
    fclose(status);
    printf("The idle daemon, after the job: %.1f MB resident, %.3f ms of CPU in %d s\n", kib * 1024 / 1e6,
           cpu_ms(clock) - before, WATCHED_SECONDS);
    return HONE_OK;
}
