/* hone best, pin and unpin. */
#include "tools/answers.h"
#include "tools/config.h"
#include "tools/output.h"
#include "tools/request.h"

/* Problems in one request: within the daemon's limit, and few enough for their plans to fit in a reply. */
#define BATCH 200

/* Moves the next problems into `params`, and their answers into `answers`. */
static enum hone_status ask_batch(struct cli *cli, cJSON *params, cJSON *problems, cJSON *answers,
                                  struct hone_error *err)
{
    cJSON *batch = cJSON_CreateArray(), *result;
    if (!batch)
        return hone_no_memory(err);
    for (int i = 0; i < BATCH && problems->child; i++)
        cJSON_AddItemToArray(batch, cJSON_DetachItemFromArray(problems, 0));
    hone_json_put(params, "problems", batch);
    HONE_TRY(cli_call(cli, "best_many", params, &result, err));
    for (cJSON *answer; (answer = cJSON_DetachItemFromArray(hone_json_get(result, "results"), 0));)
        cJSON_AddItemToArray(answers, answer);
    cJSON_Delete(result);
    return HONE_OK;
}

/* Takes `params`. */
static enum hone_status ask_many(struct cli *cli, cJSON *params, struct hone_error *err)
{
    cJSON *problems = cJSON_DetachItemFromObject(params, "problems"), *result = cJSON_CreateObject();
    cJSON *answers = cJSON_AddArrayToObject(result, "results");
    enum hone_status status = answers ? HONE_OK : hone_no_memory(err);
    while (status == HONE_OK && problems->child)
        status = ask_batch(cli, params, problems, answers, err);
    if (status == HONE_OK)
        (cli->json ? cli_print_json : cli_show_answers)(result);
    cJSON_Delete(result);
    cJSON_Delete(problems);
    cJSON_Delete(params);
    return status;
}

enum hone_status cli_best(struct cli *cli, struct hone_error *err)
{
    if (hone_json_get(cli->options, "--plan") && !cli->json)
        return hone_fail(err, HONE_INVALID, "--plan goes with --json; 'hone emit' writes the plan to files");
    cJSON *params = cli_problem_request(cli, err);
    if (!params)
        return hone_failure(err);
    return hone_json_get(params, "problems") ? ask_many(cli, params, err)
                                             : cli_query(cli, "best", params, cli_show_answer, err);
}

enum hone_status cli_pin(struct cli *cli, struct hone_error *err)
{
    const char *text = hone_json_text(cli->options, "--config", "{}");
    cJSON *config = cli_read_config(text, err), *params = config ? cli_problem_request(cli, err) : NULL;
    if (!params) {
        cJSON_Delete(config);
        return hone_failure(err);
    }
    hone_json_put(params, "config", config);
    return cli_query(cli, "pin", params, cli_show_answer, err);
}

enum hone_status cli_unpin(struct cli *cli, struct hone_error *err)
{
    cJSON *params = cli_problem_request(cli, err);
    return params ? cli_query(cli, "unpin", params, cli_show_answer, err) : hone_failure(err);
}
