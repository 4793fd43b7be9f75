/* hone emit: an answer as files that need nothing of hone. */
#include "tools/emit.h"

#include "tools/bound.h"
#include "tools/files.h"
#include "tools/output.h"
#include "tools/request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct product {
    bool native; /* for the simulator's operations, or else OpenCL's */
    const char *extension;
    enum hone_status (*write)(FILE *out, const struct cli_emission *emission, struct hone_error *err);
} products[] = {
    { true, "h", cli_emit_header },
    { false, "cl", cli_emit_source },
    { false, "json", cli_emit_plan },
};

/* Names and attributes are users' text, which must not end the comment. */
static void comment_line(FILE *out, const char *lead, const char *text)
{
    fprintf(out, " * %-10s ", lead);
    for (; *text; text++)
        fputc(isprint((unsigned char)*text) && !strchr("*\\?", *text) ? *text : '_', out);
    fputc('\n', out);
}

static const char *standing(const cJSON *answer)
{
    if (strcmp(hone_json_text(answer, "match", ""), "default") == 0)
        return "the default config: this problem has not been tuned";
    if (hone_json_flag(answer, "stale"))
        return "tuned, but stale: the device or the operation has changed since";
    return hone_json_get(answer, "time_ns") ? "tuned" : "tuned for a similar problem";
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
    comment_line(out, "standing", standing(answer));
    hone_append(time.text, sizeof time.text, "%s", simulated ? ", simulated" : "");
    if (ns > 0)
        comment_line(out, "time", time.text);
    if (simulated)
        fputs(" * This device is simulated, and so are its times: measure on the card before relying on them.\n", out);
    fputs(" */\n", out);
}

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

static enum hone_status write_products(const char *directory, const cJSON *answer, const struct hone_binding *binding,
                                       cJSON *files, struct hone_error *err)
{
    struct cli_emission emission = { .answer = answer, .binding = binding };
    snprintf(emission.stem, sizeof emission.stem, "hone_%s", binding->op->op);
    for (char *at = emission.stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    for (const struct product *product = products; product < products + HONE_COUNT(products); product++) {
        char path[2 * PATH_MAX];
        if (product->native != (binding->op->native != NULL))
            continue;
        snprintf(path, sizeof path, "%s%s%s.%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/",
                 emission.stem, product->extension);
        HONE_TRY(write_product(product, &emission, path, err));
        cJSON_AddItemToArray(files, cJSON_CreateString(path));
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
    if (strcmp(standing(answer), "tuned") != 0)
        cli_note("this is %s", standing(answer));
}

enum hone_status cli_emit(struct cli *cli, struct hone_error *err)
{
    const char *directory = hone_json_text(cli->options, "--out", NULL);
    if (!directory)
        return hone_fail(err, HONE_INVALID, "give the directory to write into: --out DIR");
    cJSON *answer, *params = cli_problem_request(cli, err);
    if (!params)
        return hone_failure(err);
    struct cli_bound bound = { 0 };
    cJSON *result = cJSON_CreateObject(), *files = cJSON_AddArrayToObject(result, "files");
    enum hone_status status = cli_call(cli, "best", params, &answer, err);
    if (status == HONE_OK)
        status = cli_bind_answer(cli, answer, hone_json_get(params, "operations"), &bound, err);
    if (status == HONE_OK)
        status = write_products(directory, answer, &bound.binding, files, err);
    hone_json_put_copy(result, "answer", answer);
    if (status == HONE_OK)
        report(cli, result);
    cli_bound_clear(&bound);
    cJSON_Delete(result);
    cJSON_Delete(answer);
    cJSON_Delete(params);
    return status;
}
