/* bench-socket FOLDER DEVICE: times `best` over the socket, with 100,000 answers stored, in turns with an echo server
 * that gets the same lines. One request is in flight at a time, and every answer is checked. */
#include "core/clock.h"
#include "core/random.h"
#include "tools/bench/answers_echo.h"
#include "tools/bench/answers_home.h"
#include "tools/bench/footprint.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ANSWERS 100000
#define TURN 1000
#define UNTUNED_SHAPES 1000
#define JOB_SHAPES 5000
#define JOB_TRIALS 200
#define SECONDS_TO_FALL_IDLE 30

struct bench {
    struct home home;
    struct hone_remote daemon, echo;
    uint64_t random;
    struct shape asked[ANSWERS];
    double best_ns[ANSWERS], echo_ns[ANSWERS];
};

static enum hone_status check_reply(const cJSON *reply, int id, struct shape shape, const char *match,
                                    struct hone_error *err)
{
    const cJSON *answer = hone_json_get(reply, "result"), *sizes = hone_json_get(answer, "shape");
    bool right = hone_json_number(reply, "id", -1) == id && hone_json_number(sizes, "m", 0) == shape.m &&
                 hone_json_number(sizes, "n", 0) == shape.n && hone_json_number(sizes, "k", 0) == shape.k &&
                 hone_json_is(answer, "match", match);
    return right ? HONE_OK
                 : hone_fail(err, HONE_IO, "expected %s for %d x %d x %d, not %s", match, shape.m, shape.n, shape.k,
                             hone_json_pairs(reply).text);
}

/* Requests alternate between two spellings. Without a `match`, the reply is not checked. */
static enum hone_status round_trip(struct bench *bench, struct hone_remote *peer, int id, const char *match, double *ns,
                                   struct hone_error *err)
{
    struct shape shape = bench->asked[id];
    char request[256];
    size_t length;
    const char *line;
    int size = id % 2 ? snprintf(request, sizeof request,
                                 "{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"best\",\"params\":{\"op\":\"gemm\","
                                 "\"device\":\"%.47s\",\"shape\":{\"m\":%d,\"n\":%d,\"k\":%d}}}\n",
                                 id, bench->home.device, shape.m, shape.n, shape.k)
                      : snprintf(request, sizeof request,
                                 "{\"params\": {\"shape\": {\"k\": %d, \"m\": %d, \"n\": %d}, \"device\": \"%.47s\", "
                                 "\"op\": \"gemm\"}, \"method\": \"best\", \"id\": %d, \"jsonrpc\": \"2.0\"}\n",
                                 shape.k, shape.m, shape.n, bench->home.device, id);
    double start = hone_now();
    if (write(peer->fd, request, (size_t)size) != size)
        return hone_fail(err, HONE_IO, "cannot send: %m");
    while (!(line = hone_lines_next(&peer->lines, &length)))
        if (hone_lines_read(&peer->lines, peer->fd) <= 0)
            return hone_fail(err, HONE_IO, "the connection was closed");
    *ns = 1e9 * (hone_now() - start);
    cJSON *reply = hone_json_parse(line, length, err);
    enum hone_status status = !reply ? hone_failure(err) : match ? check_reply(reply, id, shape, match, err) : HONE_OK;
    cJSON_Delete(reply);
    return status;
}

static enum hone_status race(struct bench *bench, int count, const char *match, struct hone_error *err)
{
    for (int start = 0; start < count; start += TURN) {
        for (int id = start; id < start + TURN; id++)
            HONE_TRY(round_trip(bench, &bench->echo, id, NULL, &bench->echo_ns[id], err));
        for (int id = start; id < start + TURN; id++)
            HONE_TRY(round_trip(bench, &bench->daemon, id, match, &bench->best_ns[id], err));
    }
    return HONE_OK;
}

/* Returns the median of `best`. */
static double print_row(struct bench *bench, const char *title, size_t count)
{
    double echo = quantile(bench->echo_ns, count, 0.5), best = quantile(bench->best_ns, count, 0.5);
    printf("| %s | %s | %s | %.2f | %s | %s |\n", title, hone_format_ns(best).text, hone_format_ns(echo).text,
           best / echo, hone_format_ns(quantile(bench->best_ns, count, 0.99)).text,
           hone_format_ns(quantile(bench->echo_ns, count, 0.99)).text);
    return best;
}

static void draw_tuned_shapes(struct bench *bench)
{
    for (size_t i = 0; i < ANSWERS; i++)
        bench->asked[i] = bench->home.shapes[hone_random_below(&bench->random, ANSWERS)];
}

static enum hone_status ask_tuned(struct bench *bench, double *median, struct hone_error *err)
{
    for (size_t i = 0; i < ANSWERS; i++) {
        size_t other = hone_random_below(&bench->random, i + 1);
        bench->asked[i] = bench->asked[other];
        bench->asked[other] = bench->home.shapes[i];
    }
    HONE_TRY(race(bench, ANSWERS, "exact", err));
    print_row(bench, "The first 1,000 asks of a new daemon", TURN);
    print_row(bench, "Each shape once, those included", ANSWERS);
    draw_tuned_shapes(bench);
    HONE_TRY(race(bench, ANSWERS, "exact", err));
    *median = print_row(bench, "Again, drawn at random", ANSWERS);
    return HONE_OK;
}

/* No tuned shape has a size below 16. */
static enum hone_status ask_untuned(struct bench *bench, struct hone_error *err)
{
    for (int i = 0; i < ANSWERS; i++)
        bench->asked[i] = i < UNTUNED_SHAPES ? (struct shape){ 15, 16 + 8 * i, random_shape(&bench->random).k }
                                             : bench->asked[hone_random_below(&bench->random, UNTUNED_SHAPES)];
    HONE_TRY(race(bench, UNTUNED_SHAPES, "nearest", err));
    print_row(bench, "1,000 untuned shapes, once", UNTUNED_SHAPES);
    HONE_TRY(race(bench, ANSWERS, "nearest", err));
    print_row(bench, "Those again, drawn at random", ANSWERS);
    return HONE_OK;
}

/* Takes `params`, and gives a number from the result, or from the last of its jobs. */
static enum hone_status call(struct bench *bench, const char *method, cJSON *params, const char *member, double *number,
                             struct hone_error *err)
{
    cJSON *result = NULL;
    enum hone_status status = hone_remote_call(&bench->daemon, method, params, &result, err);
    const cJSON *jobs = hone_json_get(result, "jobs");
    *number = hone_json_number(jobs ? cJSON_GetArrayItem(jobs, cJSON_GetArraySize(jobs) - 1) : result, member, 0);
    cJSON_Delete(result);
    cJSON_Delete(params);
    return status;
}

static cJSON *make_job(struct bench *bench)
{
    cJSON *job = cJSON_CreateObject(), *problems = cJSON_AddArrayToObject(job, "problems");
    cJSON_AddStringToObject(job, "op", "gemm");
    cJSON_AddStringToObject(job, "device", "sim:910b2");
    cJSON_AddNumberToObject(job, "trials", JOB_TRIALS);
    cJSON_AddBoolToObject(job, "transfer", false); /* which would spend the time reading, not writing */
    for (int i = 0; i < JOB_SHAPES; i++) {
        cJSON *question = question_about("", (struct shape){ 16 + i % 100, 16 + i / 100, 64 });
        hone_json_put_copy(hone_json_push_object(problems), "shape", hone_json_get(question, "shape"));
        cJSON_Delete(question);
    }
    return job;
}

static enum hone_status ask_during_job(struct bench *bench, double quiet_median, struct hone_error *err)
{
    double job, before = 0, after, running;
    HONE_TRY(call(bench, "submit", make_job(bench), "job", &job, err));
    for (int wait = 0; before == 0 && wait < 300; wait++) {
        hone_sleep(0.1);
        HONE_TRY(call(bench, "jobs", NULL, "trials", &before, err));
    }
    draw_tuned_shapes(bench);
    double start = hone_now();
    HONE_TRY(race(bench, ANSWERS, "exact", err));
    HONE_TRY(call(bench, "jobs", NULL, "trials", &after, err));
    HONE_TRY(call(bench, "status", NULL, "running", &running, err));
    if (after == before || running == 0)
        return hone_fail(err, HONE_IO, "the job did not write trials throughout");
    print_row(bench, "Tuned shapes while a job writes", ANSWERS);
    printf("\nThe job wrote %.0f trials a second. The p99 of `best` was then %.1f times its median without a job.\n",
           (after - before) / (hone_now() - start), quantile(bench->best_ns, ANSWERS, 0.99) / quiet_median);
    cJSON *params = cJSON_CreateObject();
    cJSON_AddNumberToObject(params, "job", job);
    return call(bench, "cancel", params, "job", &job, err);
}

static enum hone_status run(struct bench *bench, const char *folder, struct hone_error *err)
{
    double pid, median;
    HONE_TRY(start_echo(&bench->echo.fd, err));
    HONE_TRY(fill_home(&bench->home, folder, "socket", err));
    HONE_TRY(hone_remote_open_or_launch(&bench->daemon, err));
    HONE_TRY(call(bench, "status", NULL, "pid", &pid, err));
    printf("| Asked on %s | `best`, median | Echo, median | Ratio | `best`, p99 | Echo, p99 "
           "|\n|---|---|---|---|---|---|\n",
           bench->home.device);
    HONE_TRY(ask_tuned(bench, &median, err));
    HONE_TRY(ask_untuned(bench, err));
    HONE_TRY(ask_during_job(bench, median, err));
    hone_sleep(SECONDS_TO_FALL_IDLE);
    return print_footprint((pid_t)pid, err);
}

int main(int argc, char **argv)
{
    static struct bench bench;
    struct hone_error err = { HONE_INVALID, "usage: bench-socket EMPTY_FOLDER DEVICE" };
    setlinebuf(stdout);
    bench.home = (struct home){ .device = argc == 3 ? argv[2] : NULL, .count = ANSWERS, .trials_each = 1 };
    bool done = argc == 3 && run(&bench, argv[1], &err) == HONE_OK;
    if (!done)
        fprintf(stderr, "bench-socket: %s\n", err.message);
    if (bench.daemon.open)
        stop_daemon(&bench.daemon, &err);
    hone_lines_clear(&bench.echo.lines);
    free(bench.home.shapes);
    return !done;
}
