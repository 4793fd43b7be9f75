/* store/nights.h: nightly runs, and what planning one asks of the store. The rules of store/store.h hold. */
#ifndef HONE_STORE_NIGHTS_H
#define HONE_STORE_NIGHTS_H

#include "store/lookup.h"

struct hone_night_record {
    const char *key, *plan, *name, *started;
    double window;
    int64_t job; /* to file under it with its suite and phase, or 0 */
    const char *suite, *phase;
    const cJSON *summary; /* which ends it, or NULL */
};

/* Adds the night if its key is new. Any other that the plan has left running was interrupted. Gives {"night"}, with
 * the "seconds" that the job has used and the "trials" that it has measured. */
cJSON *hone_store_record_night(struct hone_store *store, const struct hone_night_record *night, struct hone_error *err);

/* [{"op", "shape", "tensors", "attributes", "device"}…] that the plan's nights have tuned because they were misses. */
cJSON *hone_store_adopted_misses(struct hone_store *store, const char *plan, struct hone_error *err);

/* {"checked": when the site's answer was last judged, "withdrawn": whether one ever was} */
cJSON *hone_store_site_past(struct hone_store *store, struct hone_site site, struct hone_error *err);

/* [{"identity", "config", "time_ns"}…] of the distinct configs tried under one fingerprint, in the order first tried.
 */
cJSON *hone_store_site_configs(struct hone_store *store, struct hone_site site, const char *fingerprint,
                               struct hone_error *err);

#endif
