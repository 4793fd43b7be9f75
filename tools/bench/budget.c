/* bench-budget SHORT.json LONG.json: times the winners of two runs of `hone tune gemm --json` against each other. */
#include "core/plan_json.h"
#include "ops/builtin.h"
#include "proto/formats/text_file.h"
#include "tools/bench/contestants.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 15
#define MOST_BYTES (64 << 20)

enum { SHORT, LONG, RUNS };

/* A job's results have no plans. */
static enum hone_status add_plan(cJSON *answer, const struct rig *rig, struct hone_error *err)
{
    struct hone_builtins builtins = hone_builtins();
    struct hone_problem problem;
    struct hone_binding binding;
    for (size_t i = 0; i < builtins.count; i++) {
        const struct hone_operation *op = builtins.items[i];
        if (strcmp(op->name, hone_json_text(answer, "operation", "")) != 0 || strcmp(op->subkind, "basic") != 0)
            continue;
        HONE_TRY(hone_problem_parse(op, answer, &problem, err));
        HONE_TRY(hone_bind(&binding, op, &problem, &rig->device, err));
        HONE_TRY(hone_bind_config(&binding, hone_json_get(answer, "config"), err));
        cJSON *plan = hone_plan_to_json(&binding, err);
        hone_json_put(answer, "plan", plan);
        return plan ? HONE_OK : hone_failure(err);
    }
    return hone_fail(err, HONE_INVALID, "no winner: %s", hone_json_text(answer, "message", ""));
}

/* Prints a line, and gives the short run's speed over the long one's. */
static enum hone_status duel(struct ring rings[RUNS], cJSON *const answers[RUNS], double *share, struct hone_error *err)
{
    struct entrant entrants[RUNS];
    const struct product *p = &rings[SHORT].product;
    if (!hone_json_same(answers[SHORT], answers[LONG], "shape"))
        return hone_fail(err, HONE_INVALID, "the files differ in their shapes");
    for (int run = 0; run < RUNS; run++) {
        entrants[run] = (struct entrant){ .who = &hone_contestant, .ring = &rings[run] };
        HONE_TRY(add_plan(answers[run], rings[run].rig, err));
        HONE_TRY(ring_load_gemm(&rings[run], answers[run], err));
    }
    HONE_TRY(race(entrants, RUNS, ROUNDS, err));
    *share = race_lead(&entrants[SHORT], &entrants[LONG]).median;
    printf("| %d × %d × %d | %s | %s | %.3f |\n", p->m, p->n, p->k, race_time_text(&entrants[SHORT]).text,
           race_time_text(&entrants[LONG]).text, *share);
    return HONE_OK;
}

static enum hone_status compare(cJSON *const reports[RUNS], struct hone_error *err)
{
    static struct rig rig;
    const cJSON *results[RUNS] = { hone_json_get(reports[SHORT], "results"), hone_json_get(reports[LONG], "results") };
    int count = cJSON_GetArraySize(results[SHORT]);
    double logs = 0;
    if (count == 0 || count != cJSON_GetArraySize(results[LONG]))
        return hone_fail(err, HONE_INVALID, "the files are not results for the same shapes");
    HONE_TRY(rig_open(&rig, hone_json_text(results[SHORT]->child, "device", ""), err));
    puts("| m × n × k | Short run | Long run | Share of its speed |\n|---|---|---|---|");
    for (int i = 0; i < count; i++) {
        struct ring rings[RUNS] = { { .rig = &rig }, { .rig = &rig } };
        cJSON *answers[RUNS] = { cJSON_GetArrayItem(results[SHORT], i), cJSON_GetArrayItem(results[LONG], i) };
        double share;
        enum hone_status status = duel(rings, answers, &share, err);
        for (int run = 0; run < RUNS; run++)
            ring_empty(&rings[run]);
        HONE_TRY_IN(status, err, "shape number %d", i + 1);
        logs += log(share);
    }
    printf("\nThe short run's winners reach %.3f of the long one's speed (geometric mean)\n", exp(logs / count));
    return HONE_OK;
}

static cJSON *read_report(const char *path, struct hone_error *err)
{
    char *text = hone_text_file_read(path, MOST_BYTES, err);
    cJSON *report = text ? cJSON_Parse(text) : NULL;
    if (text && !report)
        hone_error_set(err, HONE_INVALID, "%s is not JSON", path);
    free(text);
    return report;
}

int main(int argc, char **argv)
{
    struct hone_error err = { HONE_INVALID, "usage: bench-budget SHORT.json LONG.json" };
    cJSON *reports[RUNS] = { NULL };
    setlinebuf(stdout);
    bool done = argc == 3 && (reports[SHORT] = read_report(argv[1], &err)) &&
                (reports[LONG] = read_report(argv[2], &err)) && compare(reports, &err) == HONE_OK;
    if (!done)
        fprintf(stderr, "bench-budget: %s\n", err.message);
    cJSON_Delete(reports[SHORT]);
    cJSON_Delete(reports[LONG]);
    return !done;
}
