/* hone report */
#include "tools/options.h"
#include "tools/output.h"
#include "tools/report/report.h"

#include <string.h>

static enum hone_status read_scope(const struct cli *cli, struct cli_report_scope *scope, struct hone_error *err)
{
    const char *night = hone_json_text(cli->options, "--night", NULL);
    long long number = CLI_REPORT_LAST_NIGHT;
    *scope = (struct cli_report_scope){ .job = (int64_t)hone_json_number(cli->options, "--job", 0) };
    if (!night)
        return HONE_OK;
    if (scope->job)
        return hone_fail(err, HONE_INVALID, "a report is on one night or one job; give --night or --job, not both");
    if (strcmp(night, "last") != 0 && (!cli_parse_integer(night, &number) || number < 1))
        return hone_fail(err, HONE_INVALID, "--night: '%s' is neither a night's number nor 'last'", night);
    scope->night = number;
    return HONE_OK;
}

static void show_digest(const cJSON *digest)
{
    double attention = hone_json_number(digest, "attention", 0);
    cli_print(stdout, "Wrote %s: %s; ", hone_json_text(digest, "file", ""),
              cli_format_count(hone_json_number(digest, "problems", 0), "problem").text);
    cli_print(stdout, "%s need%s attention\n", attention ? cli_format_count(attention, "thing").text : "nothing",
              attention > 1 ? "" : "s");
}

enum hone_status cli_report(struct cli *cli, struct hone_error *err)
{
    const char *path = hone_json_text(cli->options, "--out", NULL);
    struct cli_report_scope scope;
    cJSON *digest = NULL;
    if (!path)
        return hone_fail(err, HONE_INVALID, "name the page to write, as in: hone report --out report.html");
    HONE_TRY(read_scope(cli, &scope, err));
    HONE_TRY(cli_report_write(scope, path, &digest, err));
    (cli->json ? cli_print_json : show_digest)(digest);
    cJSON_Delete(digest);
    return HONE_OK;
}
