#include "client/library/host.h"

#include "client/library/origin.h"
#include "core/text.h"

#include <pthread.h>
#include <stdio.h>

_Static_assert((int)HONE_FAULT_DENIED == (int)HONE_DENIED, "a fault's code is a status");

static pthread_mutex_t locks[HONE_LOCK_COUNT] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                                  PTHREAD_MUTEX_INITIALIZER };
static pthread_once_t started = PTHREAD_ONCE_INIT;
static locale_t c_locale;

/* A child must inherit no SQLite connection: it would believe that it holds the parent's file locks. */
static void before_fork(void)
{
    for (int lock = 0; lock < HONE_LOCK_COUNT; lock++)
        pthread_mutex_lock(&locks[lock]);
    hone_origins_close_stores();
}

static void after_fork(void)
{
    for (int lock = 0; lock < HONE_LOCK_COUNT; lock++)
        pthread_mutex_unlock(&locks[lock]);
}

static void start(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    pthread_atfork(before_fork, after_fork, after_fork);
}

void hone_lock(enum hone_lock lock)
{
    pthread_once(&started, start);
    pthread_mutex_lock(&locks[lock]);
}

void hone_unlock(enum hone_lock lock)
{
    pthread_mutex_unlock(&locks[lock]);
}

locale_t hone_use_c_locale(void)
{
    pthread_once(&started, start);
    return uselocale(c_locale);
}

bool hone_report(enum hone_status status, const struct hone_error *err, struct hone_fault *fault)
{
    if (status != HONE_OK && fault) {
        fault->code = (int)status;
        snprintf(fault->message, sizeof fault->message, "%s", err->message);
        hone_mend_utf8(fault->message);
    }
    return status == HONE_OK;
}
