/* tools/nightly/lane.h: the work of one device, with any identical ones that share it. One thread per lane. */
#ifndef HONE_TOOLS_NIGHTLY_LANE_H
#define HONE_TOOLS_NIGHTLY_LANE_H

#include "tools/nightly/night.h"
#include "tools/nightly/queue.h"

#include <pthread.h>

enum night_phase { NIGHT_CHECK, NIGHT_STALE, NIGHT_NEW, NIGHT_MISS, NIGHT_DEEPEN, NIGHT_NOTHING };
extern const struct night_phase_name {
    const char *key, *phrase;
} night_phases[NIGHT_NOTHING];

/* Items wait in the queue of each phase that they are due in, except that one must be sounded to be searched deeper. */
enum { NIGHT_UNSOUNDED = NIGHT_NOTHING, NIGHT_QUEUES };

/* Problems that can go in one job: those of a suite and subkind. */
struct night_group {
    struct night_group *next;
    const char *suite;
    char op[256];
    cJSON *request;
    bool failed;
    double trials, seconds;
};

struct night_item {
    struct night_group *group;
    cJSON *row; /* of its latest survey */
    double weight, missed_ns;
    bool is_miss;

    bool check_is_settled, checked, tuned; /* tonight */
    bool spent;                            /* more tuning tonight would gain nothing */
    bool slower, troubled;                 /* its check found it slower; it has a finding that fails the night */
    bool pin_is_void;                      /* lookups pass it over */
    unsigned deeper_turns;
    const char *verdict;  /* of a check that found no news */
    cJSON *before;        /* its row from before the night changed its answer */
    unsigned phases_done; /* a mask */
    bool passed_over;     /* by its latest job */
    double tried;         /* before that job */
    double seconds;       /* its share of its job */

    double rank, check_rank; /* as it was last ranked: the higher goes first */
    char last_check[32];
};

struct night_lane {
    struct night_lane *next;
    char device[48];
    bool simulated;
    double twins; /* the most devices that any of its jobs can use */
    struct night_group *groups;
    struct night_item *items, **chosen;
    size_t count;
    struct night_queue queues[NIGHT_QUEUES];
    double seconds[NIGHT_NOTHING], trials[NIGHT_NOTHING];

    struct cli cli;
    const cJSON *work;
    cJSON *outcome;
    double ends; /* by night_clock() */
    pthread_t thread;
};

/* One job. Its items are the first `count` of the lane's `chosen`. */
struct night_batch {
    enum night_phase phase;
    struct night_group *group;
    size_t count;
    double seconds;
};

/* lanes.c */

/* Seconds that go on while the machine is suspended, and do not jump with the date. */
double night_clock(void);

/* Surveys the work and files it by device. A suite that fails goes to `outcome`. Free the lanes even on failure. */
enum hone_status night_lanes_open(struct cli *cli, const cJSON *work, cJSON *outcome, struct night_lane **lanes,
                                  struct hone_error *err);
void night_lanes_free(struct night_lane *lanes);

/* Surveys the batch's items again. With `depth`, their rows say how much of their spaces has been tried. */
enum hone_status night_refresh(struct night_lane *lane, const struct night_batch *batch, bool depth,
                               struct hone_error *err);

/* Ends work on a batch. A bad `status` fails its group, and is returned only if the daemon has gone. */
enum hone_status night_close_batch(struct night_lane *lane, const struct night_batch *batch, enum hone_status status,
                                   const struct hone_error *err);

/* Surveys the depth of items that could be searched deeper, the weightiest first, for about `seconds`. */
enum hone_status night_sound(struct night_lane *lane, double seconds, struct hone_error *err);

/* ranking.c: what each item is due for, and in which order. */

bool night_wants_check(const struct night_item *item);
bool night_has_one_turn(const struct night_item *item);
enum night_phase night_tuning_phase(const struct night_item *item);
bool night_is_due(const struct night_item *item, enum night_phase phase);

/* Whether what the store holds of the item's configs is in doubt, although its driver and source are as they were. */
bool night_remeasures(const struct night_item *item, enum night_phase phase);

/* Its part in the time that the items of a tuning phase share. */
double night_claim(const struct night_item *item, enum night_phase phase);

/* Opens and fills the lane's queues. Close them even on failure. */
enum hone_status night_rank_all(struct night_lane *lane, struct hone_error *err);

/* Must follow any change to the batch's items, or the failure of its group, before the queues are next read. */
void night_rank_again(struct night_lane *lane, const struct night_batch *batch);

struct night_waiting night_peek(const struct night_lane *lane, size_t queue);

/* Takes a queue's first item out of it, or returns NULL. The second puts back the first `count` of `chosen`. */
struct night_item *night_take(struct night_lane *lane, size_t queue);
void night_put_back(struct night_lane *lane, size_t queue, size_t count);

/* agenda.c: what to do next. It does no I/O. */

/* The next job, with `left` seconds of the night to go. False if there is none. Items that have not been sounded are
 * not searched deeper. */
bool night_next(struct night_lane *lane, double left, struct night_batch *batch);

/* findings.c */

/* Takes in what `watch` reported of the batch's job, before the items are surveyed again. `cut_short` says that the job
 * had no time left, so that what it did not get to may be tried again. */
void night_absorb(struct night_lane *lane, const struct night_batch *batch, const cJSON *report, bool cut_short);

/* Takes in the rows that a tuning job added to the history: an answer may fail there although it passed its check. */
void night_absorb_history(struct night_lane *lane, const struct night_batch *batch, const cJSON *history);

void night_fail_item(struct night_lane *lane, struct night_item *item, const char *message);
void night_fail_group(struct night_lane *lane, struct night_group *group, const char *message);

/* Adds the changed winners and the totals to the lane's outcome. */
void night_tally(struct night_lane *lane);

/* preview.c: prints what the night would do. */
enum hone_status night_preview(struct cli *cli, const cJSON *work, struct hone_error *err);

#endif
