/* Starts the loop, and stops it cleanly. */
#include "daemon/server.h"

#include "daemon/nightly/schedule.h"
#include "daemon/scheduler.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

/* Progress goes out at most this often, however quickly trials finish. */
#define PACE_MILLISECONDS 50

static void on_pace(uv_timer_t *timer)
{
    hone_calls_review(timer->loop->data);
}

static void on_news(uv_async_t *news)
{
    struct hone_server *server = news->loop->data;
    if (server->stopping || uv_is_active((uv_handle_t *)&server->pace))
        return;
    hone_calls_review(server);
    if (!LIST_EMPTY(&server->waiting))
        uv_timer_start(&server->pace, on_pace, PACE_MILLISECONDS, 0);
}

void hone_server_notify(void *server)
{
    uv_async_send(&((struct hone_server *)server)->news);
}

static void on_signal(uv_signal_t *handle, int number)
{
    hone_server_stop(handle->loop->data);
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

enum hone_status hone_server_init(struct hone_server *server, const struct hone_daemon *daemon, struct hone_error *err)
{
    static const int stopping_signals[HONE_COUNT(server->signals)] = { SIGTERM, SIGINT, SIGHUP };
    sigset_t none;
    *server = (struct hone_server){ .daemon = daemon };
    TAILQ_INIT(&server->hoarders);
    int error = uv_loop_init(&server->loop);
    server->loop.data = server;
    error = error ? error : uv_async_init(&server->loop, &server->news, on_news);
    error = error ? error : uv_timer_init(&server->loop, &server->pace);
    error = error ? error : uv_timer_init(&server->loop, &server->sweep);
    for (size_t i = 0; i < HONE_COUNT(server->signals) && !error; i++) {
        if (stopping_signals[i] == SIGHUP && is_ignored(SIGHUP))
            continue; /* as under nohup */
        error = uv_signal_init(&server->loop, &server->signals[i]);
        error = error ? error : uv_signal_start(&server->signals[i], on_signal, stopping_signals[i]);
        uv_unref((uv_handle_t *)&server->signals[i]);
    }
    /* libuv leaves the mask as our parent had it, and a blocked signal would never reach the loop. */
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    if (error)
        return hone_fail(err, HONE_IO, "cannot start the event loop: %s", uv_strerror(error));
    uv_unref((uv_handle_t *)&server->news);
    server->recall = hone_recall_new(daemon, &server->loop);
    return server->recall ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_server_run(struct hone_server *server, struct hone_listener *socket, struct hone_error *err)
{
    const struct hone_daemon *daemon = server->daemon;
    server->socket = socket;
    HONE_TRY(hone_scheduler_recover(daemon->scheduler, err)); /* first, or a client would see only a hang-up */
    HONE_TRY(hone_admission_start(server, err));
    enum hone_status status = hone_schedule_start(daemon->schedule, err);
    if (status == HONE_OK) {
        hone_log("listening on %s%s", daemon->paths.socket, socket->passed ? ", by socket activation" : "");
        sd_notify(false, "READY=1");
    } else {
        hone_server_stop(server);
    }
    uv_run(&server->loop, UV_RUN_DEFAULT);
    hone_scheduler_stop(daemon->scheduler);
    return status;
}

static void stop_serving(struct hone_server *server)
{
    struct hone_connection *connection;
    server->stopping = true;
    hone_admission_stop(server);
    uv_timer_stop(&server->pace);
    uv_timer_stop(&server->sweep);
    LIST_FOREACH(connection, &server->connections, link)
    {
        hone_connection_close(connection);
    }
}

static void await_runs(uv_work_t *work)
{
    const struct hone_server *server = work->data;
    hone_schedule_join(server->daemon->schedule);
}

static void after_runs(uv_work_t *work, int status)
{
    stop_serving(work->data);
}

/* A scheduled run needs the daemon to cancel its jobs and to keep what it has found. */
void hone_server_stop(struct hone_server *server)
{
    if (server->told_to_stop)
        return;
    server->told_to_stop = true;
    sd_notify(false, "STOPPING=1");
    server->ending_runs.data = server;
    if (hone_schedule_halt(server->daemon->schedule))
        uv_queue_work(&server->loop, &server->ending_runs, await_runs, after_runs);
    else
        stop_serving(server);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void hone_server_clear(struct hone_server *server)
{
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    hone_recall_free(server->recall);
}
