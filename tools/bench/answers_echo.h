/* tools/bench/answers_echo.h: the least that a libuv server can do. */
#ifndef HONE_TOOLS_BENCH_ANSWERS_ECHO_H
#define HONE_TOOLS_BENCH_ANSWERS_ECHO_H

#include "core/error.h"

/* Starts a process that sends back what it reads from the Unix socket `*fd`, until that is closed. */
enum hone_status start_echo(int *fd, struct hone_error *err);

#endif
