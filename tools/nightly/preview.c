/* hone nightly run --dry-run: the agenda, played through as if each job took the time that it is given. */
#include "tools/nightly/lane.h"
#include "tools/nightly/summary.h"
#include "tools/output.h"

#include <math.h>

#define CHECK_SECONDS 1.0
#define SIMULATED_CHECK_SECONDS 0.05
#define SOUNDING_SECONDS 10
#define ROWS_OF_A_PHASE 20

static struct hone_pairs explain(const struct night_item *item, enum night_phase phase)
{
    const cJSON *row = item->row;
    const char *stale = hone_json_text(row, "stale", NULL);
    struct hone_pairs why = { "" };
    if (phase == NIGHT_CHECK && hone_json_get(row, "checked"))
        hone_append(why.text, sizeof why.text, "last checked %.19sZ", hone_json_text(row, "checked", ""));
    else if (phase == NIGHT_CHECK)
        hone_append(why.text, sizeof why.text, "never checked");
    else if (phase == NIGHT_STALE && stale)
        hone_append(why.text, sizeof why.text, "stale: the %s changed", stale);
    else if (phase == NIGHT_STALE)
        hone_append(why.text, sizeof why.text, "its answer was withdrawn");
    else if (phase == NIGHT_NEW)
        hone_append(why.text, sizeof why.text, "never tuned; weight %g", item->weight);
    else if (phase == NIGHT_MISS)
        hone_append(why.text, sizeof why.text, "a miss with about %s to gain", cli_format_time(item->missed_ns).text);
    else
        hone_append(why.text, sizeof why.text, "%.0f of %.15g configs tried; %.0f%% gained lately; weight %g at %s",
                    hone_json_number(row, "tried", 0), round(hone_json_number(row, "valid", 0)),
                    100 * hone_json_number(row, "recent_gain", 0), item->weight,
                    cli_format_time(hone_json_number(hone_json_get(row, "answer"), "time_ns", 0)).text);
    return why;
}

static void add_step(cJSON *steps, const struct night_lane *lane, const struct night_item *item, enum night_phase phase,
                     double seconds)
{
    static const char *const members[] = { "op", "shape", "tensors", "attributes" };
    cJSON *step = hone_json_push_object(steps);
    cJSON_AddStringToObject(step, "phase", night_phases[phase].key);
    cJSON_AddStringToObject(step, "suite", item->group->suite);
    cJSON_AddStringToObject(step, "device", lane->device);
    hone_json_put_members(step, item->row, members, HONE_COUNT(members));
    hone_json_put(step, "seconds", seconds > 0 ? cJSON_CreateNumber(ceil(seconds * 100) / 100) : NULL);
    cJSON_AddStringToObject(step, "why", explain(item, phase).text);
}

static void play(struct night_lane *lane, double left, cJSON *preview)
{
    struct night_batch batch;
    double check = lane->simulated ? SIMULATED_CHECK_SECONDS : CHECK_SECONDS;
    while (night_next(lane, left, &batch)) {
        bool checking = batch.phase == NIGHT_CHECK;
        if (checking) {
            batch.count = (size_t)fmin((double)batch.count, ceil(batch.seconds * lane->twins / check));
            batch.seconds = (double)batch.count * check / lane->twins;
        }
        for (size_t i = 0; i < batch.count; i++) {
            struct night_item *item = lane->chosen[i];
            add_step(hone_json_get(preview, "tonight"), lane, item, batch.phase, checking ? check : item->seconds);
            item->check_is_settled = true;
            item->spent |= !checking;
        }
        night_rank_again(lane, &batch);
        lane->seconds[batch.phase] += batch.seconds;
        left -= batch.seconds;
    }
    for (enum night_phase phase = 0; phase < NIGHT_DEEPEN; phase++)
        for (const struct night_item *item; (item = night_take(lane, phase));)
            add_step(hone_json_get(preview, "later"), lane, item, phase, 0);
}

static bool is_in(const cJSON *step, const struct night_lane *lane, enum night_phase phase)
{
    return hone_json_is(step, "device", lane->device) && hone_json_is(step, "phase", night_phases[phase].key);
}

static void show_phase(const cJSON *preview, const struct night_lane *lane, enum night_phase phase)
{
    struct cli_table table = { .headings = { ">up to", "suite", "problem", "why" } };
    const cJSON *step;
    double count = 0, later = 0;
    cJSON_ArrayForEach (step, hone_json_get(preview, "later"))
        later += is_in(step, lane, phase);
    cJSON_ArrayForEach (step, hone_json_get(preview, "tonight")) {
        if (!is_in(step, lane, phase) || ++count > ROWS_OF_A_PHASE)
            continue;
        cli_cell(&table, "%s", phase == NIGHT_CHECK ? "" : night_format_seconds(step).text);
        cli_cell(&table, "%s", hone_json_text(step, "suite", ""));
        cli_cell(&table, "%s", cli_format_problem(step).text);
        cli_cell(&table, "%s", hone_json_text(step, "why", ""));
    }
    if (count + later == 0)
        return;
    cli_print(stdout, "\n%s: %s, %s", lane->device, night_phases[phase].phrase,
              cli_format_count(count, "problem").text);
    if (later > 0)
        printf("; %.0f more must wait for another night", later);
    putchar('\n');
    cli_table_flush(&table);
    if (count > ROWS_OF_A_PHASE)
        printf("and %.0f more; --json lists them all\n", count - ROWS_OF_A_PHASE);
}

static void show(const cJSON *preview, const struct night_lane *lanes)
{
    cli_print(stdout, "A night of %s, in %s:\n", hone_json_text(preview, "name", ""),
              cli_format_seconds(hone_json_number(preview, "window", 0)).text);
    night_show_attention(preview);
    for (const struct night_lane *lane = lanes; lane; lane = lane->next)
        for (enum night_phase phase = 0; phase < NIGHT_NOTHING; phase++)
            show_phase(preview, lane, phase);
    if (cJSON_GetArraySize(hone_json_get(preview, "tonight")) == 0)
        puts("\nThere is nothing to do.");
}

enum hone_status night_preview(struct cli *cli, const cJSON *work, struct hone_error *err)
{
    static const char *const members[] = { "plan", "name", "window", "failed_suites" };
    struct night_lane *lanes;
    cJSON *preview = cJSON_CreateObject();
    hone_json_put_members(preview, work, members, HONE_COUNT(members));
    cJSON_AddArrayToObject(preview, "findings");
    cJSON_AddArrayToObject(preview, "tonight");
    cJSON_AddArrayToObject(preview, "later");
    enum hone_status status = night_lanes_open(cli, work, preview, &lanes, err);
    for (struct night_lane *lane = lanes; lane && status == HONE_OK; lane = lane->next) {
        lane->cli.remote = cli->remote;
        status = night_sound(lane, SOUNDING_SECONDS, err);
        cli->remote = lane->cli.remote;
        lane->cli.remote = (struct hone_remote){ 0 };
        play(lane, hone_json_number(work, "window", 0), preview);
        cli_outcome_add(preview, lane->outcome);
    }
    if (status == HONE_OK && cli->json)
        cli_print_json(preview);
    else if (status == HONE_OK)
        show(preview, lanes);
    cli->exit = night_has_failed(preview) ? CLI_JOB_FAILED : CLI_DONE;
    night_lanes_free(lanes);
    cJSON_Delete(preview);
    return status;
}
