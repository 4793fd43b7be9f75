/* Tells the daemon when a first launch stops generating code and starts to run, so that a crash or a hang is put down
 * to the right one. */
#include "backends/opencl/driver.h"

#include "core/clock.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>

#define FIRST_POLL_SECONDS 50e-6
#define LONGEST_POLL_SECONDS 2e-3
#define LAST_WORD_SECONDS 2

static const int faults[] = { SIGSEGV, SIGBUS, SIGILL };
static struct sigaction earlier[HONE_COUNT(faults)];
static atomic_bool undecided;

cl_int hone_opencl_status(cl_event event)
{
    cl_int status = CL_COMPLETE;
    cl_int code = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return code != CL_SUCCESS ? code : status;
}

static void restore_handlers(void)
{
    for (size_t i = 0; i < HONE_COUNT(faults); i++)
        sigaction(faults[i], &earlier[i], NULL);
}

/* A kernel can crash before polling sees it start, and an event's callback may come later still. So the thread that
 * faults waits for the poll. On its return the fault happens again, under the earlier handler. */
static void hold_fault(int number, siginfo_t *info, void *context)
{
    for (double end = hone_now() + LAST_WORD_SECONDS; undecided && hone_now() < end;)
        hone_sleep(LONGEST_POLL_SECONDS);
    restore_handlers();
    if (info->si_code <= 0) /* It was sent, and would not happen again. */
        raise(number);
}

void hone_opencl_await_start(struct opencl_device *opencl, cl_event gate, cl_event event)
{
    const struct sigaction hold = { .sa_sigaction = hold_fault, .sa_flags = SA_SIGINFO };
    undecided = true;
    for (size_t i = 0; i < HONE_COUNT(faults); i++)
        sigaction(faults[i], &hold, &earlier[i]);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFlush(opencl->queue);
    double pause = FIRST_POLL_SECONDS;
    while (hone_opencl_status(event) > CL_RUNNING) {
        hone_sleep(pause);
        pause = fmin(2 * pause, LONGEST_POLL_SECONDS);
    }
    hone_worker_enter(opencl->base.worker, HONE_PHASE_LAUNCH);
    undecided = false;
    restore_handlers();
}
