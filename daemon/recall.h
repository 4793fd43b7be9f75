/* daemon/recall.h: answers `best` on the event loop, from memory: any request that was made lately from a memo, and
 * any tuned shape of a family that is asked for often from a table. Unless a function says otherwise, it is for the
 * loop's thread and never blocks. */
#ifndef HONE_DAEMON_RECALL_H
#define HONE_DAEMON_RECALL_H

#include "daemon/daemon.h"
#include "daemon/memos.h"

#include <uv.h>

/* Adds a timer to the loop, which must be closed before the recall is freed. Freeing blocks, and accepts NULL. */
struct hone_recall *hone_recall_new(const struct hone_daemon *daemon, uv_loop_t *loop);
void hone_recall_free(struct hone_recall *recall);

/* From any thread, as hone_store_on_change() tells it. */
void hone_recall_changed(struct hone_recall *recall, int64_t problem);

/* Whether such a request may be answered from memory. */
bool hone_recall_covers(const char *method, const cJSON *params);

/* What the lookup of a request that was not recalled leaves for next time. Zeroed, it is nothing. */
struct hone_lesson {
    struct hone_memo_key key;
    struct hone_memo *memo;
    cJSON *exact_params; /* if the answer was exact */
};

/* The answer as JSON text, valid until the next call; a miss has then been counted. Otherwise NULL, and the caller
 * looks the answer up, fills in the lesson and hands it back. */
const char *hone_recall_find(struct hone_recall *recall, const cJSON *params, struct hone_lesson *lesson);

/* Off the loop. `answer` may be NULL. */
void hone_lesson_fill(struct hone_lesson *lesson, const struct hone_daemon *daemon, const cJSON *params,
                      const cJSON *answer);

/* Empties the lesson. */
void hone_recall_learn(struct hone_recall *recall, struct hone_lesson *lesson);

#endif
