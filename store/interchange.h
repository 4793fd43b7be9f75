/* store/interchange.h: reading the store out in pages, and putting in what was measured elsewhere. The rules of
 * store/store.h hold. */
#ifndef HONE_STORE_INTERCHANGE_H
#define HONE_STORE_INTERCHANGE_H

#include "store/store.h"

/* exports.c */

struct hone_place_query {
    const cJSON *ops; /* a list of subkinds, which is empty for all */
    bool by_trials;   /* the places that have a trial, rather than an answer or a pin */
    int64_t after_problem, after_model, limit;
};

/* [{"problem", "model", "op", "shape", "tensors", "attributes", "device"}…] in the order of the two ids. The device is
 * a description of the model. */
cJSON *hone_store_places(struct hone_store *store, const struct hone_place_query *query, struct hone_error *err);

/* [{"name", "document", "trials"}…] of the operations with a trial at a place. Each is the version that was last
 * measured there, or else last imported, and "trials" is a cursor at the first of its trials. */
cJSON *hone_store_tried_operations(struct hone_store *store, int64_t problem, int64_t model, struct hone_error *err);

/* [{"trial", "config", "status", "verified", "imported", "time_ns", "samples", "measured"}…] whose "trial" is above the
 * cursor's "after". A config occurs once: with its latest trial, a measured one if there is any. */
cJSON *hone_store_trial_page(struct hone_store *store, const cJSON *cursor, int64_t limit, struct hone_error *err);

/* {"document"} of the latest recording of `op` on a device with this name; JSON null if no job was given one. */
cJSON *hone_store_recording(struct hone_store *store, const char *op, const char *device_name, struct hone_error *err);

/* An id in one of these rows or cursors, or 0. */
int64_t hone_store_id(const cJSON *row, const char *key);

/* imports.c */

struct hone_import_place {
    struct hone_problem problem;
    const struct hone_device_info *device;
};

struct hone_import_row {
    size_t place;
    const struct hone_operation *op;
    const char *config; /* as JSON */
    enum hone_trial_status status;
    double time_ns, default_time_ns; /* 0 where unknown; a correct row without a time is only a pin */
    bool answer;                     /* it was the answer where it came from, and goes before faster rows */
    bool pinned;
};

struct hone_import {
    const struct hone_new_job *job; /* that records the import, and registers operations */
    const char *message;
    const struct hone_import_place *places;
    size_t place_count;
    const struct hone_import_row *rows;
    size_t row_count;
};

struct hone_import_tally {
    int64_t job; /* 0 if the store held it all already */
    int64_t trials, known, answers, pins;
    int64_t kept; /* places that keep an answer which hone measured */
};

/* One transaction. An imported trial has the method "imported", and belongs to its device's model under the
 * fingerprint "imported". So no job reuses it, and any search may take it as a prior. */
enum hone_status hone_store_import(struct hone_store *store, const struct hone_import *import,
                                   struct hone_import_tally *tally, struct hone_error *err);

/* The steps of hone_store_add_job(), for a transaction that is open. */
struct connection;
enum hone_status hone_sql_register_all(struct connection *writer, const struct hone_new_job *job,
                                       struct hone_error *err);
enum hone_status hone_sql_add_job(struct connection *writer, const struct hone_new_job *job, int64_t *id,
                                  struct hone_error *err);

#endif
