/* The export command: chooses the format, and fetches the rows page by page. */
#include "tools/export.h"

#include "tools/files.h"
#include "tools/options.h"
#include "tools/output.h"
#include "tools/request.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static cli_write_fn write_json;

/* The first pattern that matches counts. */
static const struct format {
    const char *name;
    const char *patterns[2]; /* of file names */
    bool of_trials, may_be_empty;
    cli_write_fn *write;
} formats[] = {
    { "csv", { "*.csv" }, false, true, cli_write_csv },
    { "t4", { "*.t4", "*[._-]t4.json" }, true, false, cli_write_t4 },
    { "kernel-tuner", { "*[._-]cache.json" }, true, false, cli_write_kernel_tuner },
    { "json", { "*.json" }, false, true, write_json },
    { "header", { "*.h", "*.hpp" }, false, false, cli_write_header },
};

struct exporting {
    const struct format *format;
    struct cli_export export;
    double left_out;
    struct hone_error reason; /* of the last that was */
};

enum hone_status cli_export_json(FILE *out, cJSON *json, struct hone_error *err)
{
    char *text = hone_json_print(json, NULL);
    enum hone_status status = text ? HONE_OK : hone_no_memory(err);
    if (text)
        fputs(text, out);
    free(text);
    cJSON_Delete(json);
    return status;
}

enum hone_status cli_export_each(const struct cli_export *export, cli_visit_fn *visit, void *context,
                                 struct hone_error *err)
{
    char *line = NULL;
    size_t room = 0;
    bool readable = !ferror(export->spool) && fseek(export->spool, 0, SEEK_SET) == 0;
    enum hone_status status = HONE_OK;
    for (size_t i = 0; i < export->count && status == HONE_OK; i++) {
        cJSON *row = readable && getline(&line, &room, export->spool) > 0 ? cJSON_Parse(line) : NULL;
        status = row ? visit(row, context, err) : hone_fail(err, HONE_IO, "cannot use a temporary file: %m");
        cJSON_Delete(row);
    }
    free(line);
    return status;
}

void cli_list_next(struct cli_list *list)
{
    fputs(list->count++ ? ",\n" : "\n", list->out);
}

static enum hone_status list_answer(const cJSON *answer, void *context, struct hone_error *err)
{
    struct cli_list *answers = context;
    cli_list_next(answers);
    return cli_export_json(answers->out, cJSON_Duplicate(answer, true), err);
}

static enum hone_status write_json(FILE *out, const struct cli_export *export, struct hone_error *err)
{
    fprintf(out, "{\"format\":\"%s\",\"version\":%d,\"answers\":[", CLI_ANSWERS_FORMAT, CLI_ANSWERS_VERSION);
    HONE_TRY(cli_export_each(export, list_answer, &(struct cli_list){ .out = out }, err));
    fputs("\n]}\n", out);
    return HONE_OK;
}

static bool suits(const struct format *format, const char *path)
{
    for (size_t i = 0; i < HONE_COUNT(format->patterns) && format->patterns[i]; i++)
        if (fnmatch(format->patterns[i], path, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static enum hone_status choose_format(const struct cli *cli, struct exporting *exporting, struct hone_error *err)
{
    const char *names[HONE_COUNT(formats)], *path = exporting->export.path;
    const char *name = hone_json_text(cli->options, "--format", path ? NULL : cli->json ? "json" : "csv");
    for (size_t i = 0; i < HONE_COUNT(formats); i++) {
        exporting->format = &formats[i];
        names[i] = formats[i].name;
        if (name ? strcasecmp(name, formats[i].name) == 0 : suits(&formats[i], path))
            return HONE_OK;
    }
    if (name)
        return hone_fail(err, HONE_INVALID, "unknown format '%s'; %s", name,
                         hone_suggest(name, names, HONE_COUNT(names)).text);
    return hone_fail(err, HONE_INVALID,
                     "the name %s suggests no format; give --format csv, json, t4, kernel-tuner or header", path);
}

static enum hone_status take_page(struct exporting *exporting, cJSON *page, struct hone_error *err)
{
    struct cli_export *export = &exporting->export;
    cJSON *rows = hone_json_get(page, exporting->format->of_trials ? "trials" : "answers");
    if (!export->subject)
        export->subject = cJSON_DetachItemFromObject(page, "subject");
    exporting->left_out += hone_json_number(page, "left_out", 0);
    if (hone_json_get(page, "reason"))
        hone_error_set(&exporting->reason, HONE_OK, "%s", hone_json_text(page, "reason", ""));
    for (; rows && rows->child; export->count++) {
        HONE_TRY(cli_export_json(export->spool, cJSON_DetachItemViaPointer(rows, rows->child), err));
        fputc('\n', export->spool);
    }
    return HONE_OK;
}

static enum hone_status fetch(struct cli *cli, struct exporting *exporting, struct hone_error *err)
{
    cJSON *page, *params = cli->arg_count ? cli_problem_request(cli, err) : cJSON_CreateObject();
    if (!params)
        return cli->arg_count ? hone_failure(err) : hone_no_memory(err);
    enum hone_status status;
    cli_forward_options(cli, params);
    do {
        status = cli_call(cli, exporting->format->of_trials ? "export_trials" : "export", params, &page, err);
        if (status == HONE_OK)
            status = take_page(exporting, page, err);
        hone_json_put_copy(params, "cursor", hone_json_get(page, "next"));
        cJSON_Delete(page);
    } while (status == HONE_OK && hone_json_get(params, "cursor"));
    cJSON_Delete(params);
    return status;
}

static enum hone_status write_format(FILE *out, void *context, struct hone_error *err)
{
    const struct exporting *exporting = context;
    return exporting->format->write(out, &exporting->export, err);
}

static void report(const struct cli *cli, const struct exporting *exporting)
{
    const struct cli_export *export = &exporting->export;
    const char *noun = exporting->format->of_trials ? "trial" : "answer";
    if (!cli->json) {
        cli_note("wrote %s to %s", cli_format_count((double)export->count, noun).text, export->path);
        return;
    }
    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "file", export->path);
    cJSON_AddStringToObject(result, "format", exporting->format->name);
    cJSON_AddNumberToObject(result, "rows", (double)export->count);
    cJSON_AddNumberToObject(result, "left_out", exporting->left_out);
    cli_print_json(result);
    cJSON_Delete(result);
}

static enum hone_status run(struct cli *cli, struct exporting *exporting, struct hone_error *err)
{
    struct cli_export *export = &exporting->export;
    bool narrowed =
        cli->arg_count || hone_json_get(cli->options, "--device") || hone_json_get(cli->options, "--operation");
    HONE_TRY(choose_format(cli, exporting, err));
    if (!(export->spool = tmpfile()))
        return hone_fail(err, HONE_IO, "cannot make a temporary file: %m");
    HONE_TRY(fetch(cli, exporting, err));
    if (export->count == 0 && (narrowed || !exporting->format->may_be_empty))
        return hone_fail(err, HONE_NOT_FOUND, "no answer %s; %s", narrowed ? "matches" : "is stored",
                         exporting->left_out > 0 ? exporting->reason.message : "`hone tune` finds some");
    if (exporting->left_out > 0)
        cli_note("leaving out %s, such as %s", cli_format_count(exporting->left_out, "stored answer").text,
                 exporting->reason.message);
    if (!export->path)
        return write_format(stdout, exporting, err);
    HONE_TRY(cli_file_replace(export->path, write_format, exporting, err));
    report(cli, exporting);
    return HONE_OK;
}

enum hone_status cli_export(struct cli *cli, struct hone_error *err)
{
    struct exporting exporting = { .export.path = hone_json_text(cli->options, "--out", NULL) };
    enum hone_status status = run(cli, &exporting, err);
    if (exporting.export.spool)
        fclose(exporting.export.spool);
    cJSON_Delete(exporting.export.subject);
    return status;
}
