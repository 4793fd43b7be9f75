/* answers/question.h: one problem on its way to an answer. lookup.c takes the steps in order, neighbours.c finds tuned
 * shapes, borrow.c takes a config from them, explain.c says why none was found, and pin.c fixes one. */
#ifndef HONE_ANSWERS_QUESTION_H
#define HONE_ANSWERS_QUESTION_H

#include "answers/answer.h"
#include "store/lookup.h"

/* Each size of a nearest shape is less than HONE_TOO_MUCH_LARGER times the size asked for, and at most
 * HONE_MOST_SMALLER times smaller. A config for a larger shape wastes some padding; one for a far smaller shape loses
 * to the default. */
#define HONE_TOO_MUCH_LARGER 16
#define HONE_MOST_SMALLER 4

/* It borrows from itself, so it must not be moved. */
struct hone_question {
    struct hone_pool *pool;
    const struct hone_op_config *entry;
    struct hone_problem problem;
    struct hone_lineup lineup;
    struct hone_site site;
    cJSON *answer;
    struct hone_binding binding; /* of the answer's config; `op` is NULL until it has one */
    cJSON *explanation;          /* within the answer; NULL unless it is wanted */
};

/* Reads the "shape", "tensors" and "attributes" of `problem`. The caller deletes the answer, even on failure. */
enum hone_status hone_question_open(struct hone_question *question, struct hone_pool *pool, const cJSON *problem,
                                    struct hone_error *err);

/* lookup.c: finds the config. */
enum hone_status hone_question_answer(struct hone_question *question, struct hone_error *err);

/* Whether a status says that a config will not do, and not that something broke. */
static inline bool hone_is_rejection(enum hone_status status)
{
    return status != HONE_OK && status < HONE_NOMEM;
}

/* Checks a config against its operation's constraints and against what the device can hold and launch. No I/O. */
enum hone_status hone_config_is_usable(const struct hone_binding *binding, const struct hone_device_info *device,
                                       struct hone_error *err);

/* Binds a config of the current operation called `name` to the problem, and checks it so. */
enum hone_status hone_question_bind(struct hone_question *question, const char *name, const cJSON *config,
                                    struct hone_binding *binding, struct hone_error *err);

/* What hone_store_verdict() says of a bound config at `site`. */
cJSON *hone_question_verdict(const struct hone_question *question, struct hone_site site,
                             const struct hone_binding *binding, struct hone_error *err);

/* Whether that verdict is that it was wrong or crashed. */
bool hone_verdict_is_damning(const cJSON *verdict);

/* Rejects a config that was so at this very problem, in the current version of its operation. Otherwise `*verdict` is
 * the caller's to delete, and is JSON null unless it is of that version. */
enum hone_status hone_question_vet(const struct hone_question *question, const struct hone_binding *binding,
                                   cJSON **verdict, struct hone_error *err);

/* Rejects what was tuned at `origin`, which has an "identity", if a buffer that `op` now takes at any address was
 * aligned then. Such a buffer is no part of the problem, so nothing else tells the two apart. */
enum hone_status hone_question_check_addresses(const struct hone_question *question, const struct hone_operation *op,
                                               const cJSON *origin, struct hone_error *err);

/* Makes the config the answer's. `binding` need not outlive the call. */
enum hone_status hone_question_accept(struct hone_question *question, const struct hone_binding *binding,
                                      struct hone_error *err);

/* Whether `origin`, which has an "identity" and may have a "fingerprint" and "imported", is up to date. */
bool hone_question_is_fresh(const struct hone_question *question, const struct hone_operation *op, const cJSON *origin);

/* Marks the accepted config as stale or imported, by its origin. */
void hone_question_date(struct hone_question *question, const cJSON *origin);

/* Adds a sentence to the explanation; the second, to the answer's message too. */
__attribute__((format(printf, 2, 3))) void hone_question_explain(struct hone_question *question, const char *fmt, ...);
__attribute__((format(printf, 2, 3))) void hone_question_warn(struct hone_question *question, const char *fmt, ...);

/* neighbours.c: the nearest tuned shapes that may lend to the problem, in its bucket and within those bounds. Where
 * its subkind has incidental attributes, its twins are those of the latter that have its very shape. */
enum hone_status hone_question_neighbours(const struct hone_question *question, struct hone_neighbours *twins,
                                          struct hone_neighbours *bucket, struct hone_neighbours *nearest,
                                          struct hone_error *err);

/* borrow.c: accepts a config from the problem's twins, else its bucket, else the nearest shapes, if there is one. */
enum hone_status hone_question_borrow(struct hone_question *question, struct hone_error *err);

/* explain.c: says what has been tuned in the problem's place. */
enum hone_status hone_question_explain_miss(struct hone_question *question, struct hone_error *err);

/* "m=4 n=2 k=8" for sizes in the order of the problem's. */
struct hone_pairs hone_question_spell(const struct hone_question *question, const int64_t *shape);

#endif
