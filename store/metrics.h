/* store/metrics.h: figures of the whole store, for monitoring. The rules of store/store.h hold. */
#ifndef HONE_STORE_METRICS_H
#define HONE_STORE_METRICS_H

#include "store/store.h"

/* [{"name", "help", "samples": [{LABEL: text…, "value"}…]}…]. `builtins` lists the identities of the built-in
 * operations. Answers are stale by those, the registered operations and the daemon's latest listing of devices. */
cJSON *hone_store_metrics(struct hone_store *store, const cJSON *builtins, struct hone_error *err);

/* [{"op", "attributes"}…]: each subkind and expression that has answers, which is what built-in operations depend on.
 */
cJSON *hone_store_answered_subjects(struct hone_store *store, struct hone_error *err);

#endif
