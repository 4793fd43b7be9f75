#include "daemon/nightly/schedule.h"

#include "core/clock.h"
#include "daemon/nightly/schedule_calendar.h"
#include "daemon/nightly/schedule_run.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define RETRY_SECONDS 60
#define GRACE_SECONDS 10
#define LATE_SECONDS 60
#define AT_ONCE 1 /* a moment long past */

struct hone_schedule {
    const struct hone_daemon *daemon;
    pthread_t thread;
    bool joinable;
    int timer, halt;
    atomic_bool halted;
    atomic_bool busy;     /* set before `halted` is read for a run, so hone_schedule_halt() misses none */
    pthread_mutex_t lock; /* over the stored schedule, the timer, `looked` and `tidied` */
    time_t looked;
    bool tidied;                                        /* of the runs that an earlier daemon left */
    struct hone_scheduled_run runs[HONE_MAX_SCHEDULED]; /* the thread's own */
    size_t run_count;
};

/* time() lags the clock that the timer follows by up to a tick. */
static time_t wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec;
}

static time_t seconds_of(const cJSON *entry, const char *name)
{
    return (time_t)hone_json_number(entry, name, 0);
}

static struct hone_label local_date(time_t moment)
{
    struct hone_label label;
    strftime(label.text, sizeof label.text, "%F %T %Z", localtime_r(&moment, &(struct tm){ 0 }));
    return label;
}

/* An absolute time on the real-time clock is kept through a suspend, and setting that clock ends the wait. 0 is never.
 */
static void wake_at(struct hone_schedule *schedule, time_t moment)
{
    timerfd_settime(schedule->timer, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
                    &(struct itimerspec){ .it_value.tv_sec = moment }, NULL);
}

static struct hone_scheduled_run *find_run(struct hone_schedule *schedule, const char *plan)
{
    for (size_t i = 0; i < schedule->run_count; i++)
        if (hone_json_is(schedule->runs[i].entry, "plan", plan))
            return &schedule->runs[i];
    return NULL;
}

static void interrupt_removed(struct hone_schedule *schedule, const cJSON *timetable)
{
    bool listed[HONE_MAX_SCHEDULED] = { false };
    const cJSON *entry;
    cJSON_ArrayForEach (entry, timetable) {
        const struct hone_scheduled_run *run = find_run(schedule, hone_json_text(entry, "plan", ""));
        if (run)
            listed[run - schedule->runs] = true;
    }
    for (size_t i = 0; i < schedule->run_count; i++)
        if (!listed[i])
            hone_scheduled_run_interrupt(&schedule->runs[i], "the plan was removed");
}

static enum hone_status serve(struct hone_schedule *schedule, const cJSON *entry, time_t due, time_t now, time_t served,
                              struct hone_error *err)
{
    const char *plan = hone_json_text(entry, "plan", ""), *name = hone_json_text(entry, "name", "");
    if (find_run(schedule, plan) || schedule->run_count == HONE_COUNT(schedule->runs)) {
        hone_log_warning("plan %s skips its start of %s: an earlier run has not ended", name, local_date(due).text);
        return hone_store_set_served(schedule->daemon->store, plan, served, err);
    }
    HONE_TRY(hone_store_begin_run(schedule->daemon->store, plan, served, err));
    hone_log("plan %s starts%s %s", name, now - due > LATE_SECONDS ? ", to catch up on" : " as due at",
             local_date(due).text);
    if (hone_scheduled_run_start(&schedule->runs[schedule->run_count], schedule->daemon, entry))
        schedule->run_count++;
    return HONE_OK;
}

static enum hone_status review_entry(struct hone_schedule *schedule, const cJSON *entry, bool may_run, time_t now,
                                     time_t *due, struct hone_error *err)
{
    time_t start = seconds_of(entry, "start");
    *due = hone_calendar_due(start, seconds_of(entry, "served"), schedule->looked, now);
    if (*due <= now && may_run) {
        time_t served = hone_calendar_served(start, now);
        HONE_TRY(serve(schedule, entry, *due, now, served, err));
        *due = hone_calendar_next(start, served);
    }
    if (*due == seconds_of(entry, "next_start"))
        return HONE_OK;
    hone_log_debug("plan %s is next due at %s", hone_json_text(entry, "name", ""), local_date(*due).text);
    return hone_store_set_next_start(schedule->daemon->store, hone_json_text(entry, "plan", ""), *due, err);
}

/* With the lock held. Only the thread may run what is due; for another caller, the timer wakes it at once. */
static void review(struct hone_schedule *schedule, bool may_run)
{
    struct hone_error err;
    const cJSON *entry;
    time_t now = wall_clock(), earliest = 0, due;
    tzset();
    schedule->tidied = schedule->tidied || hone_store_abandon_runs(schedule->daemon->store, &err) == HONE_OK;
    cJSON *timetable = schedule->tidied ? hone_store_timetable(schedule->daemon->store, &err) : NULL;
    bool failed = !timetable;
    if (timetable && may_run)
        interrupt_removed(schedule, timetable);
    cJSON_ArrayForEach (entry, timetable) {
        failed |= review_entry(schedule, entry, may_run, now, &due, &err) != HONE_OK;
        earliest = earliest && earliest < due ? earliest : due;
    }
    cJSON_Delete(timetable);
    if (failed)
        hone_log_error("cannot keep the schedule: %s; trying again in a minute", err.message);
    else if (may_run)
        schedule->looked = now;
    wake_at(schedule, failed ? now + RETRY_SECONDS : earliest);
    if (wall_clock() < now) /* The clock was set back before the timer could hear of it. */
        wake_at(schedule, AT_ONCE);
}

/* Logs the runs' output for up to `timeout_ms`, and returns whether `timer` is ready. Both descriptors may be -1. */
static bool attend(struct hone_schedule *schedule, int timer, int halt, int timeout_ms)
{
    struct pollfd watched[2 + HONE_MAX_SCHEDULED] = { { timer, POLLIN, 0 }, { halt, POLLIN, 0 } };
    for (size_t i = 0; i < schedule->run_count; i++)
        watched[2 + i] = (struct pollfd){ schedule->runs[i].output, POLLIN, 0 };
    if (poll(watched, 2 + schedule->run_count, timeout_ms) <= 0)
        return false;
    for (size_t i = schedule->run_count; i-- > 0;)
        if (watched[2 + i].revents && !hone_scheduled_run_read(&schedule->runs[i]))
            schedule->runs[i] = schedule->runs[--schedule->run_count];
    return watched[0].revents;
}

static void end_runs(struct hone_schedule *schedule)
{
    double deadline = hone_now() + GRACE_SECONDS;
    for (size_t i = 0; i < schedule->run_count; i++)
        hone_scheduled_run_interrupt(&schedule->runs[i], "the daemon was stopped");
    while (schedule->run_count > 0 && hone_now() < deadline)
        attend(schedule, -1, -1, 100);
    while (schedule->run_count > 0)
        hone_scheduled_run_kill(&schedule->runs[--schedule->run_count]);
}

static void *keep_schedule(void *context)
{
    struct hone_schedule *schedule = context;
    while (!schedule->halted) {
        if (attend(schedule, schedule->timer, schedule->halt, -1)) {
            schedule->busy = true;
            pthread_mutex_lock(&schedule->lock);
            review(schedule, !schedule->halted); /* Setting the timer again also clears it. */
            pthread_mutex_unlock(&schedule->lock);
        }
        schedule->busy = schedule->run_count > 0;
    }
    end_runs(schedule);
    return NULL;
}

struct hone_schedule *hone_schedule_new(const struct hone_daemon *daemon)
{
    struct hone_schedule *schedule = calloc(1, sizeof *schedule);
    if (!schedule)
        return NULL;
    schedule->daemon = daemon;
    schedule->timer = schedule->halt = -1;
    pthread_mutex_init(&schedule->lock, NULL);
    return schedule;
}

enum hone_status hone_schedule_start(struct hone_schedule *schedule, struct hone_error *err)
{
    schedule->timer = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
    schedule->halt = eventfd(0, EFD_CLOEXEC);
    if (schedule->timer < 0 || schedule->halt < 0)
        return hone_fail(err, HONE_IO, "cannot make a timer for the schedule: %m");
    schedule->looked = wall_clock();
    review(schedule, false);
    int error = pthread_create(&schedule->thread, NULL, keep_schedule, schedule);
    schedule->joinable = !error;
    return error ? hone_fail(err, HONE_IO, "cannot start a thread for the schedule: %s", strerror(error)) : HONE_OK;
}

enum hone_status hone_schedule_add(struct hone_schedule *schedule, struct hone_new_entry entry, struct hone_error *err)
{
    pthread_mutex_lock(&schedule->lock);
    entry.now = wall_clock();
    enum hone_status status = hone_store_schedule_plan(schedule->daemon->store, entry, err);
    review(schedule, false);
    wake_at(schedule, AT_ONCE); /* A removal may be waiting for the thread. */
    pthread_mutex_unlock(&schedule->lock);
    return status;
}

cJSON *hone_schedule_remove(struct hone_schedule *schedule, const char *name, struct hone_error *err)
{
    pthread_mutex_lock(&schedule->lock);
    cJSON *removed = hone_store_unschedule(schedule->daemon->store, name, err);
    wake_at(schedule, AT_ONCE);
    pthread_mutex_unlock(&schedule->lock);
    return removed;
}

bool hone_schedule_halt(struct hone_schedule *schedule)
{
    schedule->halted = true;
    if (schedule->halt >= 0)
        eventfd_write(schedule->halt, 1);
    return schedule->busy;
}

void hone_schedule_join(struct hone_schedule *schedule)
{
    hone_schedule_halt(schedule);
    if (schedule->joinable)
        pthread_join(schedule->thread, NULL);
    schedule->joinable = false;
}

void hone_schedule_free(struct hone_schedule *schedule)
{
    if (!schedule)
        return;
    hone_schedule_join(schedule);
    close(schedule->timer);
    close(schedule->halt);
    free(schedule);
}
