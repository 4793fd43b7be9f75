/* bench-nearest FOLDER DEVICE: times nearest answers among 1,000 tuned shapes and among 10,000. Each asked shape is
 * new, and the lookups are made in this process, so no cache or socket is in the figures. */
#include "answers/answer.h"
#include "answers/reader.h"
#include "core/clock.h"
#include "tools/bench/answers_home.h"

#include <stdio.h>
#include <stdlib.h>

#define ASKS 3000
#define TRIALS_EACH 20

struct side {
    const char *name;
    struct home home;
    struct hone_catalog catalog;
    double ns[ASKS];
    size_t count; /* of the answers that were `nearest` */
};

static enum hone_status ask(struct side *side, struct shape shape, struct hone_error *err)
{
    cJSON *question = question_about(side->home.device, shape);
    double start = hone_now();
    cJSON *answer = hone_answer_look_up(&side->catalog, question, err);
    side->ns[side->count] = 1e9 * (hone_now() - start);
    side->count += hone_json_is(answer, "match", "nearest");
    enum hone_status status = answer ? HONE_OK : hone_failure(err);
    cJSON_Delete(answer);
    cJSON_Delete(question);
    return status;
}

static enum hone_status run(struct side sides[2], const char *folder, const char *device, struct hone_error *err)
{
    uint64_t random = 1;
    for (struct side *side = sides; side < sides + 2; side++) {
        side->home.device = device;
        side->home.trials_each = TRIALS_EACH;
        HONE_TRY(fill_home(&side->home, folder, side->name, err));
        HONE_TRY(hone_reader_open(&side->catalog, side->home.paths.store, err));
    }
    for (int i = 0; i < ASKS; i++) {
        struct shape shape = random_shape(&random);
        HONE_TRY(ask(&sides[i % 2], shape, err));
        HONE_TRY(ask(&sides[1 - i % 2], shape, err));
    }
    if (sides[0].count < ASKS / 2 || sides[1].count < ASKS / 2)
        return hone_fail(err, HONE_INVALID, "most answers were not `nearest`");
    printf("| Tuned shapes, %d trials each | Nearest answers of %d | Median | p99 |\n|---|---|---|---|\n", TRIALS_EACH,
           ASKS);
    for (struct side *side = sides; side < sides + 2; side++)
        printf("| %zu | %zu | %s | %s |\n", side->home.count, side->count,
               hone_format_ns(quantile(side->ns, side->count, 0.5)).text,
               hone_format_ns(quantile(side->ns, side->count, 0.99)).text);
    printf("Ten times the shapes take %.2f times as long\n",
           quantile(sides[1].ns, sides[1].count, 0.5) / quantile(sides[0].ns, sides[0].count, 0.5));
    return HONE_OK;
}

int main(int argc, char **argv)
{
    static struct side sides[] = { { "few", .home.count = 1000 }, { "many", .home.count = 10000 } };
    struct hone_error err = { HONE_INVALID, "usage: bench-nearest EMPTY_FOLDER DEVICE" };
    bool done = argc == 3 && run(sides, argv[1], argv[2], &err) == HONE_OK;
    if (!done)
        fprintf(stderr, "bench-nearest: %s\n", err.message);
    for (size_t i = 0; i < HONE_COUNT(sides); i++) {
        hone_reader_close(&sides[i].catalog);
        free(sides[i].home.shapes);
    }
    return !done;
}
