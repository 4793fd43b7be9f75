#include "daemon/recall.h"

#include "core/clock.h"
#include "daemon/answer_table.h"
#include "daemon/devices.h"
#include "daemon/misses.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FAMILIES 32
#define MAX_TABLE_BYTES ((size_t)64 << 20) /* of one, and of all */
#define IDLE_MILLISECONDS 15000
#define REMEMBERED_CHANGES 4096

/* A table is loaded once the lookups that it would have saved have cost about as much as its last load did. */
#define FEWEST_LOOKUPS 8
#define LOOKUP_SECONDS 100e-6

struct family {
    uint64_t id, last_ask;
    struct hone_table *table; /* or NULL */
    uint64_t generation;      /* up to which the table has been told of changes */
    double lookups, load_seconds;
};

struct load {
    uv_work_t work;
    cJSON *params; /* NULL while nothing loads */
    struct family family;
};

struct hone_recall {
    const struct hone_daemon *daemon;
    pthread_mutex_t changing;
    _Atomic uint64_t generation;
    _Atomic int64_t changes[REMEMBERED_CHANGES]; /* the problem that ended each generation */
    struct hone_memos memos;
    struct family families[MAX_FAMILIES];
    struct load load;
    uv_timer_t idle;
    uint64_t asks, asks_at_tick;
};

void hone_recall_changed(struct hone_recall *recall, int64_t problem)
{
    pthread_mutex_lock(&recall->changing);
    recall->changes[recall->generation % REMEMBERED_CHANGES] = problem;
    recall->generation++;
    pthread_mutex_unlock(&recall->changing);
}

static void free_table(uv_work_t *work)
{
    hone_table_free(work->data);
    malloc_trim(0);
}

static void free_work(uv_work_t *work, int status)
{
    free(work);
}

/* Frees the table, which may be NULL, off the loop, and hands unused memory back to the system. */
static void discard(struct hone_recall *recall, struct hone_table *table)
{
    uv_work_t *work = malloc(sizeof *work);
    if (work) {
        work->data = table;
        uv_queue_work(recall->idle.loop, work, free_table, free_work);
    } else {
        hone_table_free(table);
    }
}

static void drop_table(struct hone_recall *recall, struct family *family)
{
    if (family->table)
        discard(recall, family->table);
    family->table = NULL;
}

static struct family *find_family(struct hone_recall *recall, uint64_t id)
{
    for (struct family *family = recall->families; family < recall->families + MAX_FAMILIES; family++)
        if (family->id == id)
            return family;
    return NULL;
}

static struct family *admit_family(struct hone_recall *recall, uint64_t id)
{
    struct family *family = find_family(recall, id);
    if (!family) {
        family = recall->families;
        for (struct family *other = family; other < recall->families + MAX_FAMILIES; other++)
            family = other->last_ask < family->last_ask ? other : family;
        drop_table(recall, family);
        *family = (struct family){ .id = id };
    }
    family->last_ask = recall->asks;
    return family;
}

static void follow_changes(struct hone_recall *recall, struct family *family)
{
    uint64_t start = family->generation;
    for (; family->table && family->generation < recall->generation; family->generation++) {
        int64_t problem = recall->changes[family->generation % REMEMBERED_CHANGES];
        if (problem && recall->generation - start < REMEMBERED_CHANGES)
            hone_table_forget(family->table, problem);
        else
            drop_table(recall, family);
    }
}

static void load_table(uv_work_t *work)
{
    struct hone_recall *recall = work->data;
    struct family *family = &recall->load.family;
    struct hone_error err;
    double start = hone_now();
    family->generation = recall->generation;
    if (!(family->table = hone_table_load(&recall->daemon->catalog, recall->load.params, MAX_TABLE_BYTES, &err)))
        hone_log("cannot load answers into memory: %s", err.message);
    family->load_seconds = hone_now() - start;
}

static void on_tick(uv_timer_t *timer)
{
    struct hone_recall *recall = timer->data;
    if (recall->asks == recall->asks_at_tick && !recall->load.params) {
        for (size_t i = 0; i < MAX_FAMILIES; i++)
            drop_table(recall, &recall->families[i]);
        memset(recall->families, 0, sizeof recall->families);
        hone_memos_clear(&recall->memos);
        discard(recall, NULL);
        uv_timer_stop(timer);
    }
    recall->asks_at_tick = recall->asks;
}

static void install_table(uv_work_t *work, int status)
{
    struct hone_recall *recall = work->data;
    struct family *loaded = admit_family(recall, recall->load.family.id);
    drop_table(recall, loaded);
    *loaded = recall->load.family;
    loaded->last_ask = recall->asks;
    cJSON_Delete(recall->load.params);
    recall->load.params = NULL;
    size_t bytes = loaded->table ? hone_table_bytes(loaded->table) : 0;
    for (struct family *family = recall->families; family < recall->families + MAX_FAMILIES; family++) {
        size_t more = family != loaded && family->table ? hone_table_bytes(family->table) : 0;
        if (more && bytes + more > MAX_TABLE_BYTES)
            drop_table(recall, family);
        else
            bytes += more;
    }
}

/* A plan is too long to keep, an explanation reads trials whose arrival is not announced, and the order of members
 * matters in an operation's document. */
bool hone_recall_covers(const char *method, const cJSON *params)
{
    return strcmp(method, "best") == 0 && !hone_json_flag(params, "plan") && !hone_json_flag(params, "explain") &&
           !hone_json_get(params, "operations");
}

const char *hone_recall_find(struct hone_recall *recall, const cJSON *params, struct hone_lesson *lesson)
{
    recall->asks++;
    if (!uv_is_active((uv_handle_t *)&recall->idle))
        uv_timer_start(&recall->idle, on_tick, IDLE_MILLISECONDS, IDLE_MILLISECONDS);
    *lesson = (struct hone_lesson){ .key = hone_memo_key(params, recall->generation) };
    const struct hone_memo *known = hone_memos_find(&recall->memos, lesson->key);
    if (known) {
        hone_misses_count(recall->daemon->misses, known->miss);
        return known->text;
    }
    struct family *family = find_family(recall, lesson->key.family);
    if (!family)
        return NULL;
    family->last_ask = recall->asks;
    follow_changes(recall, family);
    struct hone_memo *memo =
        family->table ? hone_memo_new(lesson->key, hone_table_answer(family->table, params), NULL) : NULL;
    if (!memo)
        return NULL;
    hone_memos_add(&recall->memos, memo, true);
    return memo->text;
}

void hone_lesson_fill(struct hone_lesson *lesson, const struct hone_daemon *daemon, const cJSON *params,
                      const cJSON *answer)
{
    if (!answer || !hone_devices_settled(daemon->devices, hone_json_text(answer, "device", "")))
        return;
    lesson->memo = hone_memo_new(lesson->key, answer, hone_miss_new(params, answer));
    if (hone_json_is(answer, "match", "exact"))
        lesson->exact_params = cJSON_Duplicate(params, true);
}

void hone_recall_learn(struct hone_recall *recall, struct hone_lesson *lesson)
{
    if (lesson->memo)
        hone_memos_add(&recall->memos, lesson->memo, false);
    struct family *family = lesson->exact_params ? admit_family(recall, lesson->key.family) : NULL;
    if (family && ++family->lookups >= FEWEST_LOOKUPS + family->load_seconds / LOOKUP_SECONDS && !recall->load.params) {
        recall->load = (struct load){ .work.data = recall, .params = lesson->exact_params, .family.id = family->id };
        uv_queue_work(recall->idle.loop, &recall->load.work, load_table, install_table);
    } else {
        cJSON_Delete(lesson->exact_params);
    }
    *lesson = (struct hone_lesson){ 0 };
}

struct hone_recall *hone_recall_new(const struct hone_daemon *daemon, uv_loop_t *loop)
{
    struct hone_recall *recall = calloc(1, sizeof *recall);
    if (recall) {
        recall->daemon = daemon;
        pthread_mutex_init(&recall->changing, NULL);
        uv_timer_init(loop, &recall->idle);
        uv_unref((uv_handle_t *)&recall->idle);
        recall->idle.data = recall;
    }
    return recall;
}

void hone_recall_free(struct hone_recall *recall)
{
    if (!recall)
        return;
    for (size_t i = 0; i < MAX_FAMILIES; i++)
        hone_table_free(recall->families[i].table);
    hone_memos_clear(&recall->memos);
    pthread_mutex_destroy(&recall->changing);
    free(recall);
}
