/* hone emit: an answer as files that need nothing of hone. */
#include "tools/emit.h"

#include "tools/cli.h"
#include "tools/files.h"
#include "tools/output.h"
#include "tools/request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Names and attributes are users' text, which must not end the comment. */
static void comment_line(FILE *out, const char *lead, const char *text)
{
    fprintf(out, " * %-10s ", lead);
    for (const char *at = text; *at; at++) {
        bool delimits = *at == '*' && (at[1] == '/' || (at > text && at[-1] == '/'));
        fputc(isprint((unsigned char)*at) && !delimits && !strchr("\\?", *at) ? *at : '_', out);
    }
    fputc('\n', out);
}

/* How far the answer can be trusted, or NULL if it was tuned for this very problem. */
static const char *caveat(const cJSON *answer)
{
    const char *match = hone_json_text(answer, "match", "");
    if (strcmp(match, "default") == 0)
        return "the default config: this problem has not been tuned";
    if (hone_json_flag(answer, "pinned"))
        return hone_json_flag(answer, "stale") ? "a pinned config, and stale" : "a pinned config";
    if (strcmp(match, "exact") != 0)
        return hone_json_flag(answer, "stale") ? "borrowed from another shape, stale, and not measured for this one"
                                               : "borrowed from another shape, and not measured for this one";
    if (hone_json_flag(answer, "stale"))
        return "tuned, but stale: the device or the operation has changed since";
    return hone_json_flag(answer, "imported") ? "imported: another tool measured it" : NULL;
}

void cli_emit_comment(FILE *out, const struct cli_emission *emission)
{
    const cJSON *answer = emission->answer;
    double ns = hone_json_number(answer, "time_ns", 0);
    bool simulated = hone_json_flag(answer, "simulated");
    struct hone_label time = hone_format_ns(ns);
    fputs("/* Written by hone emit.\n", out);
    comment_line(out, "problem", cli_format_problem(answer).text);
    comment_line(out, "device", hone_json_text(answer, "device", ""));
    comment_line(out, "config", cli_format_candidate(answer).text);
    comment_line(out, "standing", caveat(answer) ? caveat(answer) : "tuned");
    hone_append(time.text, sizeof time.text, "%s", simulated ? ", simulated" : "");
    if (ns > 0)
        comment_line(out, "time", time.text);
    if (simulated)
        fputs(" * This device is simulated, and so are its times: measure on the card before relying on them.\n", out);
    fputs(" */\n", out);
}

static enum hone_status write_source(FILE *out, const struct cli_emission *emission, struct hone_error *err)
{
    cli_emit_comment(out, emission);
    fputs(hone_json_text(emission->plan, "source_text", ""), out);
    return HONE_OK;
}

/* cJSON_Print() would round those of sixteen digits. */
static void spell_out_integers(cJSON *json)
{
    cJSON *item;
    if (hone_json_is_integer(json) && (json->valuestring = hone_json_print(json, NULL)))
        json->type = cJSON_Raw;
    cJSON_ArrayForEach (item, json)
        spell_out_integers(item);
}

/* The source has a file of its own, which the plan names. */
static enum hone_status write_plan(FILE *out, const struct cli_emission *emission, struct hone_error *err)
{
    const cJSON *member;
    char source[sizeof emission->stem + sizeof ".cl"];
    snprintf(source, sizeof source, "%s.cl", emission->stem);
    cJSON *json = cJSON_CreateObject();
    hone_json_put_copy(json, "answer", emission->answer);
    cJSON_AddStringToObject(json, "source", source);
    cJSON_ArrayForEach (member, emission->plan)
        if (strcmp(member->string, "source_text") != 0)
            hone_json_put_copy(json, member->string, member);
    spell_out_integers(json);
    char *text = cJSON_Print(json);
    cJSON_Delete(json);
    if (!text)
        return hone_no_memory(err);
    fprintf(out, "%s\n", text);
    free(text);
    return HONE_OK;
}

static bool has_source(const struct cli_emission *emission)
{
    return hone_json_get(emission->plan, "source_text") != NULL;
}

static bool has_tiling(const struct cli_emission *emission)
{
    return !has_source(emission) && hone_json_get(hone_json_get(emission->answer, "config"), "l1_m");
}

static bool has_program(const struct cli_emission *emission)
{
    const char *epilogue = hone_json_text(hone_json_get(emission->answer, "attributes"), "epilogue", "");
    return !has_source(emission) && (!has_tiling(emission) || epilogue[0]);
}

static const struct product {
    bool (*applies)(const struct cli_emission *emission);
    const char *extension;
    enum hone_status (*write)(FILE *out, const struct cli_emission *emission, struct hone_error *err);
} products[] = {
    { has_tiling, "h", cli_emit_header },
    { has_program, "lst", cli_emit_listing },
    { has_source, "cl", write_source },
    { has_source, "json", write_plan },
};

/* The content is made first, so that a failure leaves an earlier file as it was. */
static enum hone_status write_product(const struct product *product, const struct cli_emission *emission,
                                      const char *path, struct hone_error *err)
{
    char *content = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&content, &size);
    if (!memory)
        return hone_no_memory(err);
    enum hone_status status = product->write(memory, emission, err);
    if (fclose(memory) != 0)
        status = hone_no_memory(err);
    if (status == HONE_OK) {
        FILE *file = cli_file_open(path, err);
        if (file)
            fwrite(content, 1, size, file);
        status = file ? cli_file_close(file, path, err) : hone_failure(err);
    }
    free(content);
    return status;
}

/* Every path is checked before any is written, so that a source is not left beside another answer's plan. */
static enum hone_status write_products(struct cli *cli, const char *directory, const cJSON *answer, const cJSON *plan,
                                       cJSON *files, struct hone_error *err)
{
    struct cli_emission emission = { .cli = cli, .answer = answer, .plan = plan };
    char paths[HONE_COUNT(products)][2 * PATH_MAX] = { "" };
    snprintf(emission.stem, sizeof emission.stem, "hone_%s", hone_json_text(answer, "op", ""));
    for (char *at = emission.stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    for (size_t i = 0; i < HONE_COUNT(products); i++) {
        if (!products[i].applies(&emission))
            continue;
        snprintf(paths[i], sizeof paths[i], "%s%s%s.%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/",
                 emission.stem, products[i].extension);
        HONE_TRY(cli_file_check(paths[i], err));
    }
    for (size_t i = 0; i < HONE_COUNT(products); i++) {
        if (!paths[i][0])
            continue;
        HONE_TRY(write_product(&products[i], &emission, paths[i], err));
        cJSON_AddItemToArray(files, cJSON_CreateString(paths[i]));
    }
    return HONE_OK;
}

static void report(const struct cli *cli, const cJSON *result)
{
    const cJSON *file, *answer = hone_json_get(result, "answer");
    if (cli->json)
        cli_print_json(result);
    else
        cJSON_ArrayForEach (file, hone_json_get(result, "files"))
            cli_print(stdout, "%s\n", file->valuestring);
    if (caveat(answer))
        cli_note("this is %s", caveat(answer));
}

enum hone_status cli_emit(struct cli *cli, struct hone_error *err)
{
    const char *directory = hone_json_text(cli->options, "--out", NULL);
    if (!directory)
        return hone_fail(err, HONE_INVALID, "give the directory to write into: --out DIR");
    cJSON *answer, *params = cli_problem_request(cli, err);
    if (!params)
        return hone_failure(err);
    cJSON_AddTrueToObject(params, "plan");
    cJSON *result = cJSON_CreateObject(), *files = cJSON_AddArrayToObject(result, "files");
    enum hone_status status = cli_call(cli, "best", params, &answer, err);
    cJSON *plan = cJSON_DetachItemFromObjectCaseSensitive(answer, "plan");
    if (status == HONE_OK && !cJSON_IsObject(plan))
        status =
            hone_fail(err, HONE_UNSUPPORTED, "%s", hone_json_text(answer, "why_no_plan", "the answer has no plan"));
    if (status == HONE_OK)
        status = write_products(cli, directory, answer, plan, files, err);
    hone_json_put_copy(result, "answer", answer);
    if (status == HONE_OK)
        report(cli, result);
    cJSON_Delete(plan);
    cJSON_Delete(result);
    cJSON_Delete(answer);
    cJSON_Delete(params);
    return status;
}
