/* client/library/host.h: living in somebody else's process, with its threads, its locale and its forks. */
#ifndef HONE_CLIENT_LIBRARY_HOST_H
#define HONE_CLIENT_LIBRARY_HOST_H

#include "client/hone.h"
#include "core/error.h"

#include <locale.h>

/* Process-wide, so that a fork can wait for them all. They are taken in this order. */
enum hone_lock { HONE_LOCK_STORES, HONE_LOCK_TABLES, HONE_LOCK_SOURCES, HONE_LOCK_COUNT };

void hone_lock(enum hone_lock lock);
void hone_unlock(enum hone_lock lock);

/* Gives this thread the C locale, in which numbers are read and written. Hand the result to uselocale() afterwards. */
locale_t hone_use_c_locale(void);

/* Fills `fault`, if there is one, unless `status` is HONE_OK. Returns whether it is. */
bool hone_report(enum hone_status status, const struct hone_error *err, struct hone_fault *fault);

#endif
