/* tools/metrics.h: `hone status --prometheus`. */
#ifndef HONE_TOOLS_METRICS_H
#define HONE_TOOLS_METRICS_H

#include "core/error.h"

/* Prints Prometheus's text format. It reads the store itself, so it neither needs the daemon nor starts it. */
enum hone_status cli_print_metrics(struct hone_error *err);

#endif
