/* The gc command. */
#include "proto/settings.h"
#include "tools/cli.h"
#include "tools/output.h"

static struct hone_label count(const cJSON *result, const char *key, const char *noun)
{
    return cli_format_count(hone_json_number(result, key, 0), noun);
}

static struct hone_label bytes(const cJSON *result, const char *key)
{
    return hone_format_bytes(hone_json_number(result, key, 0));
}

static void show(const cJSON *result)
{
    bool dry_run = hone_json_flag(result, "dry_run");
    cli_print(stdout, "%s %s, %s, the results of %s, and %s (%s).\n", dry_run ? "Would drop" : "Dropped",
              count(result, "sample_sets", "sample set").text, count(result, "trials", "trial").text,
              count(result, "requests", "job").text, count(result, "blobs", "data file").text,
              bytes(result, "blob_bytes").text);
    if (hone_json_number(result, "bytes_after", 0) < hone_json_number(result, "bytes_before", 0))
        cli_print(stdout, "The store %s from %s to %s%s.\n", dry_run ? "would shrink" : "shrank",
                  bytes(result, "bytes_before").text, bytes(result, "bytes_after").text, dry_run ? " or less" : "");
    else
        cli_print(stdout, "The store stays at %s.\n", bytes(result, "bytes_after").text);
}

enum hone_status cli_gc(struct cli *cli, struct hone_error *err)
{
    double seconds;
    const char *keep = hone_json_text(cli->options, "--keep", NULL);
    if (keep)
        HONE_TRY_IN(hone_parse_age(keep, &seconds, err), err, "--keep");
    cJSON *params = cJSON_CreateObject();
    hone_json_put_copy(params, "keep", hone_json_get(cli->options, "--keep"));
    hone_json_put_copy(params, "dry_run", hone_json_get(cli->options, "--dry-run"));
    return cli_query(cli, "gc", params, show, err);
}
