/* tools/bench/cores.h: giving the host's contestants the cores on the same terms as PoCL's pinned threads. */
#ifndef HONE_TOOLS_BENCH_CORES_H
#define HONE_TOOLS_BENCH_CORES_H

#include "core/error.h"

#include <stddef.h>

/* Ties the calling thread to the first core and each of OpenBLAS's to another. Unpinning frees the caller, which is
 * OpenCL's host thread too. */
void cores_pin(void);
void cores_unpin(void);

/* Waits until no thread of this process uses a core: OpenBLAS's and OpenMP's spin for a while after a call. */
enum hone_status cores_await_quiet(struct hone_error *err);

int cores_count(void);

/* Splits `count` items among OpenBLAS's threads and waits. Using those lets a loop follow a BLAS call at once, where a
 * second pool would have to share the cores with them while they spin. */
struct share {
    void *context;
    size_t first, end;
};
void cores_share_out(void (*work)(const struct share *share), void *context, size_t count);

#endif
