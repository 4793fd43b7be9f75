/* bench-lookup HOME SHAPES: tunes that many GEMMs on the simulator, stops the daemon, and times lookups of them in
 * random order. The peer is the cheapest point query that SQLite could answer them with: one table, clustered by
 * three integers, in a WAL file like the store's. The same table in memory shows its cost without file locks. */
#include "client/hone.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/random.h"
#include "core/stats.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ROUNDS 15
#define LOOKUPS 100000
#define MAX_THREADS 16
#define DEVICE "\"device\": \"sim:910b2\""

static struct hone_fault fault = { .message = "SQLite failed, or memory ran out" };
static struct hone_query *gemm;
static int64_t (*shapes)[3]; /* the tuned ones, then as many that are not */
static size_t shape_count;
static uint32_t order[LOOKUPS];

static void need(bool success)
{
    if (!success) {
        fprintf(stderr, "bench-lookup: %s\n", fault.message);
        exit(1);
    }
}

static void tune(struct hone_client *client)
{
    char *request;
    size_t size;
    FILE *out = open_memstream(&request, &size);
    need(out);
    fprintf(out, "{\"op\": \"gemm\", " DEVICE ", \"trials\": 1, \"problems\": [");
    for (size_t i = 0; i < shape_count; i++)
        fprintf(out, "%s{\"shape\": {\"m\": %d, \"n\": %d, \"k\": %d}}", i ? "," : "", (int)shapes[i][0],
                (int)shapes[i][1], (int)shapes[i][2]);
    fprintf(out, "]}");
    need(fclose(out) == 0);
    int64_t job = hone_submit(client, request, &fault);
    need(job && hone_wait(client, job, -1, &fault) && hone_call(client, "stop", NULL, &fault));
    free(request);
    while (hone_call(client, "status", NULL, NULL))
        hone_sleep(0.05);
    hone_sleep(0.5); /* Its exit changes the generation. */
}

static void bind_shape(sqlite3_stmt *statement, const int64_t *shape)
{
    for (int i = 0; i < 3; i++)
        sqlite3_bind_int64(statement, i + 1, shape[i]);
}

static sqlite3_stmt *prepare_peer(const char *path)
{
    sqlite3 *db;
    sqlite3_stmt *insert, *select;
    need(sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL) == 0);
    need(sqlite3_exec(db,
                      "PRAGMA journal_mode = WAL; BEGIN; CREATE TABLE best (m INT, n INT, k INT, config TEXT,"
                      " PRIMARY KEY (m, n, k)) WITHOUT ROWID",
                      NULL, NULL, NULL) == SQLITE_OK);
    need(sqlite3_prepare_v2(db, "INSERT INTO best VALUES (?, ?, ?, ?)", -1, &insert, NULL) == SQLITE_OK);
    for (size_t i = 0; i < shape_count; i++) {
        const struct hone_answer *answer = hone_look_up(gemm, shapes[i], &fault);
        need(answer);
        bind_shape(insert, shapes[i]);
        sqlite3_bind_text(insert, 4, answer->config_json, -1, SQLITE_STATIC);
        need(sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK);
        hone_answer_release(answer);
    }
    sqlite3_finalize(insert);
    need(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK);
    need(sqlite3_prepare_v2(db, "SELECT config FROM best WHERE m = ? AND n = ? AND k = ?", -1, &select, NULL) == 0);
    return select;
}

/* Each contestant reads the config of every answer. */
static void *query_peer(void *select)
{
    for (size_t i = 0; i < LOOKUPS; i++) {
        bind_shape(select, shapes[order[i]]);
        need(sqlite3_step(select) == SQLITE_ROW && sqlite3_column_text(select, 0)[0] == '{');
        sqlite3_reset(select);
    }
    return NULL;
}

static void look_up(size_t shape)
{
    const struct hone_answer *answer = hone_look_up(gemm, shapes[shape], &fault);
    need(answer && answer->config_json[0] == '{' && (answer->match == HONE_ANSWER_EXACT) == (shape < shape_count));
    hone_answer_release(answer);
}

static void *look_up_from(void *first)
{
    for (size_t i = 0; i < LOOKUPS; i++)
        look_up(*(size_t *)first + order[i]);
    return NULL;
}

struct contestant {
    const char *name;
    void *(*run)(void *context);
    void *context;
    long threads;
    struct hone_samples ns;
};

struct lap {
    const struct contestant *contestant;
    pthread_barrier_t *start;
    double seconds;
};

static void *run_lap(void *context)
{
    struct lap *lap = context;
    pthread_barrier_wait(lap->start);
    double start = hone_now();
    lap->contestant->run(lap->contestant->context);
    lap->seconds = hone_now() - start;
    return NULL;
}

/* What one lookup takes the slowest thread. */
static double time_ns(const struct contestant *contestant)
{
    pthread_t threads[MAX_THREADS];
    struct lap laps[MAX_THREADS];
    pthread_barrier_t start;
    double slowest = 0;
    pthread_barrier_init(&start, NULL, (unsigned)contestant->threads);
    for (long i = 0; i < contestant->threads; i++) {
        laps[i] = (struct lap){ contestant, &start, 0 };
        need(pthread_create(&threads[i], NULL, run_lap, &laps[i]) == 0);
    }
    for (long i = 0; i < contestant->threads; i++) {
        pthread_join(threads[i], NULL);
        slowest = laps[i].seconds > slowest ? laps[i].seconds : slowest;
    }
    pthread_barrier_destroy(&start);
    return 1e9 * slowest / LOOKUPS;
}

static void compete(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN) < MAX_THREADS ? sysconf(_SC_NPROCESSORS_ONLN) : MAX_THREADS;
    size_t zero = 0;
    struct contestant all[] = {
        { "SQLite point query", query_peer, prepare_peer("peer.db"), .threads = 1 },
        { "SQLite, in memory", query_peer, prepare_peer(":memory:"), .threads = 1 },
        { "libhone, exact", look_up_from, &zero, .threads = 1 },
        { "libhone, exact", look_up_from, &zero, .threads = cores },
        { "libhone, counted miss", look_up_from, &shape_count, .threads = 1 },
        { "libhone, counted miss", look_up_from, &shape_count, .threads = cores },
    };
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < HONE_COUNT(all); i++)
            all[i].ns.ns[all[i].ns.count++] = time_ns(&all[i]);
    printf("%-24s %7s %10s %14s\n", "", "threads", "ns each", "times faster");
    for (size_t i = 0; i < HONE_COUNT(all); i++)
        printf("%-24s %7ld %10.1f %14.1f\n", all[i].name, all[i].threads, hone_median(&all[i].ns),
               hone_median(&all[0].ns) / hone_median(&all[i].ns));
}

int main(int argc, char **argv)
{
    uint64_t seed = 1;
    shape_count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (shape_count == 0) {
        fprintf(stderr, "usage: bench-lookup HOME SHAPES\n");
        return 2;
    }
    shapes = calloc(2 * shape_count, sizeof *shapes);
    need(shapes);
    for (size_t i = 0; i < 2 * shape_count; i++) {
        size_t at = i % shape_count;
        shapes[i][0] = 16 * (int64_t)(1 + at % 16) + (i >= shape_count);
        shapes[i][1] = 16 * (int64_t)(1 + at / 16 % 16);
        shapes[i][2] = 16 * (int64_t)(1 + at / 256);
    }
    for (size_t i = 0; i < LOOKUPS; i++)
        order[i] = (uint32_t)hone_random_below(&seed, shape_count);

    struct hone_client *client = hone_open(argv[1], &fault);
    need(client && (gemm = hone_prepare(client, "gemm", "m n k", "{" DEVICE "}", &fault)));
    tune(client);
    need(chdir(argv[1]) == 0);
    for (size_t first = 0; first <= shape_count; first += shape_count) {
        double start = hone_now();
        for (size_t i = 0; i < shape_count; i++)
            look_up(first + i);
        printf("The first lookup of each of %zu %s shapes took %.0f us\n", shape_count, first ? "other" : "tuned",
               1e6 * (hone_now() - start) / (double)shape_count);
    }
    compete();
    hone_query_release(gemm);
    hone_close(client);
    return 0;
}
