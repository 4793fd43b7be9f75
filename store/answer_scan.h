/* store/answer_scan.h: many answers in one pass. The rules of store/store.h hold. */
#ifndef HONE_STORE_ANSWER_SCAN_H
#define HONE_STORE_ANSWER_SCAN_H

#include "store/store.h"

struct hone_answer_row {
    int64_t problem;
    const char *shape, *config; /* JSON, valid during the visit */
    int64_t time_ns, default_time_ns;
    uint64_t origin; /* equal for the answers of one operation, driver, method and degree of verification */
};

/* Visits the answers that no pin hides, for the device's model and the problems that differ from `problem` in their
 * sizes at most. It leaves out those whose config was ever wrong or crashed there under this driver. They come in order
 * of their problem's id, until `visit` returns false. */
enum hone_status hone_store_scan_answers(struct hone_store *store, const struct hone_problem *problem,
                                         const struct hone_device_info *device,
                                         bool (*visit)(void *context, const struct hone_answer_row *row), void *context,
                                         struct hone_error *err);

/* Whether the store holds this very document of the operation, value lists and constraints included. False on failure.
 */
bool hone_store_has_document(struct hone_store *store, const struct hone_operation *op);

#endif
