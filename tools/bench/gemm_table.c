#include "tools/bench/gemm_table.h"

#include "tools/bench/loops.h"

#include <math.h>
#include <stdio.h>

static void add_lead(struct lead *lead, double ratio)
{
    lead->logs += log(ratio);
    lead->least = lead->count++ ? fmin(lead->least, ratio) : ratio;
}

double lead_mean(const struct lead *lead)
{
    return exp(lead->logs / lead->count);
}

static void print_head(const struct field *field)
{
    printf("\n| m × n × k | Winner | hone | GFLOP/s | Of the FMA peak | Empty launch | OpenBLAS |");
    for (size_t i = OPENBLAS; i < field->count; i++)
        printf(" Over %s |", field->contestants[i]->name);
    printf("\n|---|---|---|---|---|---|---|");
    for (size_t i = OPENBLAS; i < field->count; i++)
        printf("---|");
    putchar('\n');
}

static void print_line(const cJSON *answer, const struct entrant *entrants, size_t count)
{
    const struct entrant *hone = &entrants[HONE], *peak = &entrants[FMA_PEAK];
    const struct product *p = &hone->ring->product;
    double flops = 2.0 * p->m * p->n * p->k, peak_flops = loops_multiply_add_flops();
    printf("| %d × %d × %d | %s | %s | %.1f |", p->m, p->n, p->k, hone_json_text(answer, "operation", ""),
           race_time_text(hone).text, flops / race_time(hone));
    if (peak->who)
        printf(" %.0f%% of %.0f", 100 * race_lead(hone, peak).median * flops / peak_flops,
               peak_flops / race_time(peak));
    printf(" | %s | %s |", race_time_text(&entrants[EMPTY_LAUNCH]).text, race_time_text(&entrants[OPENBLAS]).text);
    for (const struct entrant *peer = &entrants[OPENBLAS]; peer < entrants + count; peer++) {
        struct hone_interval lead = race_lead(hone, peer);
        if (peer->who)
            printf(peer->who->bystander ? " %.2f" : " %.2f (%.2f to %.2f)", lead.median, lead.low, lead.high);
        printf(" |");
    }
    putchar('\n');
}

static enum hone_status race_one(struct bench *bench, struct ring *ring, const cJSON *answer, struct table_rules rules,
                                 struct standing *standing, struct hone_error *err)
{
    struct entrant entrants[MAX_CONTESTANTS] = { 0 };
    const struct product *p = &ring->product;
    size_t count = bench->field.count;
    HONE_TRY(ring_load_gemm(ring, answer, err));
    for (size_t i = 0; i < count; i++)
        entrants[i] = (struct entrant){ .who = bench->field.contestants[i], .ring = ring };
    HONE_TRY(race(entrants, count, ROUNDS, err));
    print_line(answer, entrants, count);
    for (size_t i = OPENBLAS; i < count; i++)
        if (entrants[i].who && (double)(p->a->count * hone_dtypes[p->a->dtype].size) > rules.least_bytes)
            add_lead(&standing->over[i], race_lead(&entrants[HONE], &entrants[i]).median);
    if (rules.target > 0)
        judge(bench, race_lead(&entrants[HONE], &entrants[OPENBLAS]).median, rules.target, "%d × %d × %d%s", p->m, p->n,
              p->k, p->bias ? " with bias and GELU, over OpenBLAS and a C pass" : ", over OpenBLAS");
    return HONE_OK;
}

enum hone_status gemm_table(struct bench *bench, const cJSON *answers, struct table_rules rules,
                            struct standing *standing, struct hone_error *err)
{
    const cJSON *answer;
    *standing = (struct standing){ 0 };
    print_head(&bench->field);
    cJSON_ArrayForEach (answer, answers) {
        struct ring ring = { .rig = &bench->rig };
        enum hone_status status = race_one(bench, &ring, answer, rules, standing, err);
        ring_empty(&ring);
        HONE_TRY_IN(status, err, "%s", hone_json_pairs(hone_json_get(answer, "shape")).text);
    }
    putchar('\n');
    for (size_t i = OPENBLAS; i < bench->field.count; i++) {
        const struct lead *lead = &standing->over[i];
        if (lead->count > 1)
            printf("- Over %s: %.2f as the geometric mean of %d, and %.2f at least\n",
                   bench->field.contestants[i]->name, lead_mean(lead), lead->count, lead->least);
    }
    return HONE_OK;
}
