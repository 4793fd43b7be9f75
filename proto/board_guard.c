/* Touching a mapped page that its file no longer has raises SIGBUS, and a lookup may make no system call to check
 * first. So the daemon handles it, and puts zeros in place of a truncated board. They read as a new generation of a
 * damaged file, which hone_board_tend() then repairs. */
#include "proto/board_layout.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

static _Atomic(struct board_guard *) guards;

static bool replace_with_zeros(uintptr_t address)
{
    for (struct board_guard *guard = guards; guard; guard = guard->next) {
        struct board_file *file = guard->file;
        if (!file || address - (uintptr_t)file >= sizeof *file)
            continue;
        if (mmap(file, sizeof *file, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != file)
            return false;
        guard->cut_off = true;
        return true;
    }
    return false;
}

/* Any other SIGBUS kills the process, as it would have done. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    if (info->si_code != BUS_ADRERR || !replace_with_zeros((uintptr_t)info->si_addr)) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved;
}

void hone_board_survive_truncation(void)
{
    struct sigaction present, ours = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_ONSTACK };
    if (sigaction(SIGBUS, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
        sigaction(SIGBUS, &ours, NULL);
}

struct board_guard *hone_board_guard(struct board_file *file)
{
    struct board_guard *guard;
    for (guard = guards; guard; guard = guard->next) {
        if (atomic_compare_exchange_strong(&guard->file, &(struct board_file *){ NULL }, file)) {
            guard->cut_off = false;
            return guard;
        }
    }
    if (!(guard = calloc(1, sizeof *guard)))
        return NULL;
    guard->file = file;
    while (!atomic_compare_exchange_weak(&guards, &guard->next, guard)) {
    }
    return guard;
}
