#include "tools/mstuner.h"

#include "tools/names.h"
#include "tools/options.h"
#include "tools/request.h"

#include <ctype.h>
#include <string.h>

const char *const cli_mstuner_subkinds[CLI_MSTUNER_SUBKINDS] = { "gemm/basic",     "gemm/grouped_slice_m",
                                                                 "gemm/optimized", "gemm/grouped",
                                                                 "gemm/quant",     "gemm/gelu" };

static const struct number_flag {
    const char *flag;
    const char *fallback; /* NULL where the operation's own default is msTuner's */
    long long most;
} numbers[] = {
    { "--m", "256", UINT32_MAX },
    { "--n", "512", UINT32_MAX },
    { "--k", "1024", UINT32_MAX },
    { "--group_count", NULL, UINT16_MAX },
};

static const char *const tensor_flags[] = { "--A", "--B", "--C" };

const char *cli_mstuner_intermediate(const char *op)
{
    return strcmp(op, "gemm/quant") == 0 ? "int32" : strcmp(op, "gemm/gelu") == 0 ? "fp32" : NULL;
}

static const char *given(const struct cli *cli, const char *flag)
{
    return hone_json_text(cli->options, flag, NULL);
}

static bool has_numbered_device(const struct cli *cli)
{
    const char *device = given(cli, "--device");
    return device && !device[strspn(device, "0123456789")];
}

static bool lacks_op(const struct cli *cli)
{
    return cli->arg_count == 0 || (strchr(cli->args[0], '=') && !cli_is_operation_file(cli->args[0]));
}

const char *cli_mstuner_flag(const struct cli *cli)
{
    const char *flag = NULL;
    for (size_t i = 0; i < HONE_COUNT(numbers); i++)
        flag = given(cli, numbers[i].flag) ? numbers[i].flag : flag;
    for (size_t i = 0; i < HONE_COUNT(tensor_flags); i++)
        flag = given(cli, tensor_flags[i]) ? tensor_flags[i] : flag;
    return given(cli, "--accu_dtype") ? "--accu_dtype" : flag;
}

/* The three flags that hone has too count only where they could not be hone's. */
static bool is_mstuners(const struct cli *cli)
{
    return cli_mstuner_flag(cli) || has_numbered_device(cli) ||
           (cli->arg_count == 0 && (given(cli, "--kernels") || given(cli, "--output")));
}

static enum hone_status check_flags(const struct cli *cli, struct hone_error *err)
{
    const char *text;
    long long number;
    struct hone_tensor tensor = { 0 };
    for (const struct number_flag *each = numbers; each < numbers + HONE_COUNT(numbers); each++)
        if ((text = given(cli, each->flag)) && (!cli_parse_integer(text, &number) || number < 1 || number > each->most))
            return hone_fail(err, HONE_INVALID, "%s must be a whole number from 1 to %lld, not '%s'", each->flag,
                             each->most, text);
    for (size_t i = 0; i < HONE_COUNT(tensor_flags); i++)
        if ((text = given(cli, tensor_flags[i])))
            HONE_TRY_IN(hone_tensor_parse(text, &tensor, err), err, "%s", tensor_flags[i]);
    if ((text = given(cli, "--accu_dtype")))
        HONE_TRY_IN(hone_dtype_parse(text, &tensor.dtype, err), err, "--accu_dtype");
    for (text = given(cli, "--kernels"); text && *text; text++)
        if (!isalnum((unsigned char)*text) && *text != '_')
            return hone_fail(err, HONE_INVALID,
                             "--kernels takes letters, digits and underscores, such as 00_basic_matmul, not '%s'",
                             given(cli, "--kernels"));
    return HONE_OK;
}

static const char *every_subkind(void)
{
    static char list[256];
    list[0] = '\0';
    for (size_t i = 0; i < CLI_MSTUNER_SUBKINDS; i++)
        hone_append(list, sizeof list, "%s%s", i ? "," : "", cli_mstuner_subkinds[i]);
    return list;
}

/* msTuner looks for the text in descriptions, which put these words before the kernel's name. */
static void trim_kernels(struct cli *cli)
{
    const char *text = given(cli, "--kernels"), *words = CLI_MSTUNER_DESCRIPTION;
    for (; text && *words; words = strchr(words, '_') + 1) {
        if (strncmp(text, words, strlen(words)) == 0) {
            hone_json_put(cli->options, "--kernels", cJSON_CreateString(text + strlen(words)));
            return;
        }
    }
}

enum hone_status cli_mstuner_translate(struct cli *cli, struct hone_error *err)
{
    cli->mstuner = is_mstuners(cli);
    if (!cli->mstuner)
        return HONE_OK;
    HONE_TRY(check_flags(cli, err));
    if (has_numbered_device(cli) && !cli_parse_integer(given(cli, "--device"), &cli->device_number))
        return hone_fail(err, HONE_INVALID, "--device: %s is too large for a device's number", given(cli, "--device"));
    if (has_numbered_device(cli) || !given(cli, "--device"))
        hone_json_put(cli->options, "--device", cJSON_CreateString(CLI_MSTUNER_DEVICE));
    if (!given(cli, "--strategy") && !hone_json_get(cli->options, "--trials") && !hone_json_get(cli->options, "--time"))
        hone_json_put(cli->options, "--strategy", cJSON_CreateString("exhaustive"));
    trim_kernels(cli);
    if (lacks_op(cli)) { /* There is room, since a flag took a word. */
        memmove(cli->args + 1, cli->args, (size_t)cli->arg_count++ * sizeof *cli->args);
        cli->args[0] = cli_is_simulated(hone_json_get(cli->options, "--device")) ? every_subkind() : "gemm/basic";
    }
    return HONE_OK;
}

enum hone_status cli_mstuner_fill(const struct cli *cli, const struct hone_variables *variables, cJSON *problem,
                                  struct hone_error *err)
{
    for (const struct number_flag *each = numbers; each < numbers + HONE_COUNT(numbers); each++) {
        const struct hone_variable *variable = hone_variables_find(variables, each->flag + strlen("--"));
        const char *text = given(cli, each->flag);
        if (!variable && text && each->fallback)
            return hone_fail(err, HONE_INVALID, "%s is for a GEMM; give this operation's sizes as NAME=VALUE",
                             each->flag);
        if (!variable)
            continue;
        bool is_set = hone_variable_is_set(problem, variable);
        if (is_set && text)
            return hone_fail(err, HONE_INVALID, "'%s' is given twice, once as %s", variable->name, each->flag);
        if (!is_set && !text && !given(cli, "--shapes"))
            text = each->fallback;
        if (text)
            HONE_TRY(hone_variable_set(problem, variable, text, err));
    }
    const cJSON *tensor;
    cJSON_ArrayForEach (tensor, hone_json_get(problem, "tensors"))
        for (size_t i = 0; i < HONE_COUNT(tensor_flags); i++)
            if (given(cli, tensor_flags[i]) && strcmp(tensor->string, tensor_flags[i] + strlen("--")) == 0)
                return hone_fail(err, HONE_INVALID, "'%s' is given twice, once as %s", tensor->string, tensor_flags[i]);
    return HONE_OK;
}
