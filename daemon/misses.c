/* The daemon counts its own misses on the board too. What does not fit there waits in a backlog in memory. */
#include "daemon/misses.h"

#include "daemon/miss_rating.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DRAIN_MILLISECONDS (5 * 60 * 1000)
/* Callers that may block wait at the first size; the event loop drops its misses at the second. */
#define LONG_BACKLOG_BYTES ((size_t)1 << 20)
#define MAX_BACKLOG_BYTES ((size_t)32 << 20)

struct hone_miss {
    struct hone_board_key key;
    bool sends_operations;  /* which the board may not carry */
    struct hone_miss *next; /* in the backlog */
    int64_t asked;
    char text[];
};

struct hone_misses {
    const struct hone_daemon *daemon;
    ino_t store_inode;
    pthread_t thread;
    int wake, board_events;
    atomic_bool woken, stopping;
    pthread_mutex_t draining;
    _Atomic(struct hone_miss *) backlog;
    atomic_size_t backlog_bytes;
    _Atomic uint64_t dropped;
};

static struct hone_miss *new_miss(const char *text, size_t length)
{
    struct hone_miss *miss = calloc(1, sizeof *miss + length + 1);
    if (miss)
        miss->key = hone_board_key(memcpy(miss->text, text, length), length);
    return miss;
}

struct hone_miss *hone_miss_new(const cJSON *params, const cJSON *answer)
{
    if (!answer || strcmp(hone_json_text(answer, "match", "exact"), "exact") == 0 || hone_json_flag(answer, "replayed"))
        return NULL;
    const cJSON *operations = hone_json_get(params, "operations");
    cJSON *request = hone_miss_request(answer);
    if (operations) {
        hone_json_put_copy(request, "op", hone_json_get(params, "op"));
        hone_json_put_copy(request, "operations", operations);
    }
    char *text = hone_json_print(request, NULL);
    struct hone_miss *miss = text ? new_miss(text, strlen(text)) : NULL;
    if (miss)
        miss->sends_operations = operations != NULL;
    free(text);
    cJSON_Delete(request);
    return miss;
}

static void add_to_backlog(struct hone_misses *misses, const struct hone_miss *miss)
{
    struct hone_miss *copy = misses->backlog_bytes < MAX_BACKLOG_BYTES ? new_miss(miss->text, miss->key.length) : NULL;
    if (!copy) {
        misses->dropped++;
        return;
    }
    misses->backlog_bytes += copy->key.length;
    copy->asked = time(NULL);
    while (!atomic_compare_exchange_weak(&misses->backlog, &copy->next, copy)) {
    }
}

void hone_misses_count(struct hone_misses *misses, const struct hone_miss *miss)
{
    if (!miss)
        return;
    bool on_board = !miss->sends_operations && hone_board_try_count(misses->daemon->board, &miss->key);
    if (!on_board)
        add_to_backlog(misses, miss);
    if ((!on_board || hone_board_is_crowded(misses->daemon->board)) && !atomic_exchange(&misses->woken, true))
        eventfd_write(misses->wake, 1);
}

/* Any of the user's programs can write to the board, so it may name an operation but never supply one. */
static void take_from_board(void *rating, const struct hone_board_miss *miss)
{
    struct hone_error ignored;
    cJSON *written = hone_json_parse(miss->text, miss->length, &ignored), *request = hone_miss_request(written);
    hone_rating_count(rating, request, miss->count, miss->first, miss->last);
    cJSON_Delete(request);
    cJSON_Delete(written);
}

enum hone_status hone_misses_hold(struct hone_misses *misses, struct hone_error *err)
{
    struct hone_rating rating;
    pthread_mutex_lock(&misses->draining);
    /* Making a deleted board again would get in the way of someone who is deleting the whole directory. */
    if (access(misses->daemon->paths.board, F_OK) == 0)
        hone_board_tend(misses->daemon->board);
    hone_rating_begin(&rating, misses->daemon);
    uint64_t dropped = hone_board_drain(misses->daemon->board, time(NULL), take_from_board, &rating);
    for (struct hone_miss *next, *miss = atomic_exchange(&misses->backlog, NULL); miss; miss = next) {
        cJSON *request = cJSON_Parse(miss->text);
        hone_rating_count(&rating, request, 1, miss->asked, miss->asked);
        cJSON_Delete(request);
        misses->backlog_bytes -= miss->key.length;
        next = miss->next;
        free(miss);
    }
    rating.dropped += dropped + atomic_exchange(&misses->dropped, 0);
    enum hone_status status = hone_rating_end(&rating, err);
    misses->dropped += rating.dropped;
    return status;
}

void hone_misses_release(struct hone_misses *misses)
{
    pthread_mutex_unlock(&misses->draining);
}

uint64_t hone_misses_dropped(const struct hone_misses *misses)
{
    return misses->dropped;
}

static void drain(struct hone_misses *misses)
{
    struct hone_error err;
    if (hone_misses_hold(misses, &err) != HONE_OK)
        hone_log("cannot store the misses: %s", err.message);
    hone_misses_release(misses);
}

void hone_misses_note(struct hone_misses *misses, const cJSON *params, const cJSON *answer)
{
    struct hone_miss *miss = hone_miss_new(params, answer);
    if (miss && misses->backlog_bytes > LONG_BACKLOG_BYTES)
        drain(misses);
    hone_misses_count(misses, miss);
    free(miss);
}

static ino_t inode_of(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_ino : 0;
}

/* Once the store has been deleted or replaced, what is on the board is left for the daemon of the new one. */
static void *keep_draining(void *context)
{
    struct hone_misses *misses = context;
    const struct hone_paths *paths = &misses->daemon->paths;
    struct pollfd watched[] = { { misses->wake, POLLIN, 0 }, { misses->board_events, POLLIN, 0 } };
    for (bool last = false; !last;) {
        char events[4096];
        last = misses->stopping;
        misses->woken = false;
        inotify_add_watch(misses->board_events, paths->board, IN_ATTRIB | IN_MODIFY);
        if (inode_of(paths->store) == misses->store_inode)
            drain(misses);
        if (last || poll(watched, HONE_COUNT(watched), DRAIN_MILLISECONDS) <= 0)
            continue;
        for (size_t i = 0; i < HONE_COUNT(watched); i++)
            if (watched[i].revents && read(watched[i].fd, events, sizeof events) < 0)
                hone_log("cannot read what woke the drain of misses: %m");
    }
    return NULL;
}

static void free_misses(struct hone_misses *misses)
{
    for (struct hone_miss *next, *miss = misses->backlog; miss; miss = next) {
        next = miss->next;
        free(miss);
    }
    close(misses->wake);
    close(misses->board_events);
    pthread_mutex_destroy(&misses->draining);
    free(misses);
}

struct hone_misses *hone_misses_start(const struct hone_daemon *daemon, struct hone_error *err)
{
    struct hone_misses *misses = calloc(1, sizeof *misses);
    if (!misses) {
        (void)hone_no_memory(err);
        return NULL;
    }
    misses->daemon = daemon;
    misses->store_inode = inode_of(daemon->paths.store);
    pthread_mutex_init(&misses->draining, NULL);
    misses->board_events = inotify_init1(IN_CLOEXEC); /* Without it, a crowded board waits for the timer. */
    misses->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int error = misses->wake < 0 ? errno : pthread_create(&misses->thread, NULL, keep_draining, misses);
    if (!error)
        return misses;
    hone_error_set(err, HONE_IO, "cannot start a thread for the misses: %s", strerror(error));
    free_misses(misses);
    return NULL;
}

void hone_misses_stop(struct hone_misses *misses)
{
    if (!misses)
        return;
    misses->stopping = true;
    eventfd_write(misses->wake, 1);
    pthread_join(misses->thread, NULL);
    free_misses(misses);
}
