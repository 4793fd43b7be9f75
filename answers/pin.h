/* answers/pin.h: fixing a problem's answer. Both calls take the params of a `best` request, need a catalog whose store
 * can be written, and block. They return the answer that holds afterwards, or NULL. */
#ifndef HONE_ANSWERS_PIN_H
#define HONE_ANSWERS_PIN_H

#include "answers/pool.h"

/* Pins the current answer, changed by the request's "operation" and "config" if it has them. */
cJSON *hone_answer_pin(const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err);

/* HONE_NOT_FOUND if the problem has no pin. */
cJSON *hone_answer_unpin(const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err);

#endif
