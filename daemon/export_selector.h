/* daemon/export_selector.h: which of the store's places, each a problem on a model, an export asks for. All of it
 * blocks. */
#ifndef HONE_DAEMON_EXPORT_SELECTOR_H
#define HONE_DAEMON_EXPORT_SELECTOR_H

#include "daemon/venues.h"
#include "store/interchange.h"

struct hone_selector {
    struct hone_venues venues;
    const cJSON *params;
    cJSON *model; /* of the device that is asked for, or NULL */
    cJSON *page;
};

/* The page that `fill` makes, or NULL. */
cJSON *hone_selector_page(enum hone_status (*fill)(struct hone_selector *, struct hone_error *),
                          const struct hone_daemon *daemon, const cJSON *params, struct hone_error *err);

/* The places of the request's subkinds that follow the cursor `after`, which may be NULL. */
cJSON *hone_selector_places(const struct hone_selector *selector, const cJSON *after, bool by_trials,
                            struct hone_error *err);

/* NULL if no places follow these. */
cJSON *hone_cursor_after(const cJSON *places);

/* Leaves `*venue` NULL for a place that the request does not select, or that its subkind no longer takes. */
enum hone_status hone_selector_test(struct hone_selector *selector, const cJSON *place, struct hone_venue **venue,
                                    struct hone_error *err);

/* Counts the place in the page's "left_out", and keeps the "reason". */
void hone_selector_leave_out(struct hone_selector *selector, const cJSON *place, const char *reason);

/* What `best` gives for a place. NULL, with the reason, if that is no longer the place's own answer. */
cJSON *hone_stored_answer(struct hone_venue *venue, const cJSON *place, struct hone_error *err);

#endif
