/* hone misses */
#include "tools/misses.h"

#include "tools/output.h"
#include "tools/request.h"

#define MAX_MESSAGES 20

struct cli_subkind cli_subkind_of(const cJSON *document)
{
    struct cli_subkind subkind;
    snprintf(subkind.text, sizeof subkind.text, "%s/%s", hone_json_text(document, "kind", ""),
             hone_json_text(document, "subkind", "basic"));
    return subkind;
}

enum hone_status cli_fetch_misses(struct cli *cli, const cJSON *request, cJSON **result, struct hone_error *err)
{
    char subkinds[16384] = "";
    const cJSON *document, *documents = hone_json_get(request, "operations");
    hone_append(subkinds, sizeof subkinds, "%s", hone_json_text(request, "op", ""));
    cJSON_ArrayForEach (document, documents)
        hone_append_item(subkinds, sizeof subkinds, cli_subkind_of(document).text);
    cJSON *params = cJSON_CreateObject();
    if (subkinds[0])
        cJSON_AddStringToObject(params, "op", subkinds);
    hone_json_put_copy(params, "device", hone_json_get(request, "device"));
    if (!documents) /* The daemon could judge only the operations that it has. */
        hone_json_put_copy(params, "kernels", hone_json_get(request, "kernels"));
    cJSON_AddBoolToObject(params, "clear", hone_json_flag(cli->options, "--clear"));
    enum hone_status status = cli_call(cli, "misses", params, result, err);
    cJSON_Delete(params);
    return status;
}

static void show_table(const cJSON *misses)
{
    struct cli_table table = { .headings = { ">asked", ">each", ">to gain", "answer", "last asked", "device", "op",
                                             "shape", "tensors" } };
    const cJSON *miss;
    cJSON_ArrayForEach (miss, misses) {
        const char *last = hone_json_text(miss, "last", "");
        cli_cell(&table, "%.0f", hone_json_number(miss, "count", 0));
        cli_cell(&table, "%s", cli_format_time(hone_json_number(miss, "estimated_time_ns", 0)).text);
        cli_cell(&table, "%s", cli_format_time(hone_json_number(miss, "value_ns", 0)).text);
        cli_cell(&table, "%s", hone_json_get(miss, "message") ? "none" : hone_json_text(miss, "match", ""));
        cli_cell(&table, "%s", last);
        cli_cell(&table, "%s", hone_json_text(miss, "device", ""));
        cli_cell(&table, "%s", hone_json_text(miss, "op", ""));
        cli_cell(&table, "%s", cli_format_shape(miss).text);
        cli_cell(&table, "%s", hone_json_pairs(hone_json_get(miss, "tensors")).text);
    }
    cli_table_flush(&table);
}

void cli_explain_untunable(const cJSON *misses)
{
    const cJSON *miss;
    int count = 0;
    cJSON_ArrayForEach (miss, misses)
        if (hone_json_get(miss, "message") && ++count <= MAX_MESSAGES)
            cli_note("cannot tune %s: %s", cli_format_problem(miss).text, hone_json_text(miss, "message", ""));
    if (count > MAX_MESSAGES)
        cli_note("%d more misses cannot be tuned; --json shows them all", count - MAX_MESSAGES);
}

static void show_misses(const cJSON *result)
{
    const cJSON *misses = hone_json_get(result, "misses");
    double dropped = hone_json_number(result, "dropped", 0);
    show_table(misses);
    if (cJSON_GetArraySize(misses) == 0)
        cli_note("there are no misses");
    else
        cli_note("the times are estimates; 'hone tune --misses' tunes these in this order");
    cli_explain_untunable(misses);
    if (dropped > 0)
        cli_note("%s went uncounted, for lack of room, a fault of the store or a request that could not be read",
                 cli_format_count(dropped, "lookup").text);
}

static void show_cleared(const cJSON *result)
{
    printf("Forgot %s.\n", cli_format_count(hone_json_number(result, "cleared", 0), "missed problem").text);
}

enum hone_status cli_misses(struct cli *cli, struct hone_error *err)
{
    cJSON *result = NULL, *request = cli_operations_request(cli, false, err);
    enum hone_status status = request ? cli_fetch_misses(cli, request, &result, err) : hone_failure(err);
    if (status == HONE_OK)
        (cli->json ? cli_print_json : hone_json_get(result, "misses") ? show_misses : show_cleared)(result);
    cJSON_Delete(result);
    cJSON_Delete(request);
    return status;
}
