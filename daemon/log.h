/* daemon/log.h: one line on standard error for each event, from any thread. Newlines in the text become \n. A line
 * starts with its priority if standard error is the journal, and otherwise with the date. */
#ifndef HONE_DAEMON_LOG_H
#define HONE_DAEMON_LOG_H

#include "proto/settings.h"

/* Drops what is less important than `level`. Call it before other threads exist. */
void hone_log_set_level(enum hone_log_level level);

__attribute__((format(printf, 2, 3))) void hone_log_at(enum hone_log_level level, const char *fmt, ...);

#define hone_log_error(...) hone_log_at(HONE_LOG_ERROR, __VA_ARGS__)     /* something asked for was not done */
#define hone_log_warning(...) hone_log_at(HONE_LOG_WARNING, __VA_ARGS__) /* it goes on, but someone should look */
#define hone_log(...) hone_log_at(HONE_LOG_INFO, __VA_ARGS__)
#define hone_log_debug(...) hone_log_at(HONE_LOG_DEBUG, __VA_ARGS__)

#endif
