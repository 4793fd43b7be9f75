#include "ops/fused/opencl.h"

#include "ops/fused/keeping.h"
#include "ops/fused/tokens.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TENSOR HONE_FUSED_TENSOR_PREFIX
#define EPILOGUE_MARK "/* A user's epilogue goes here. */\n"

static struct hone_label name_of(const struct hone_fused_graph *graph, unsigned position)
{
    const struct hone_fused_tensor *tensor = &graph->tensors[position];
    struct hone_label name;
    if (tensor->name[0])
        snprintf(name.text, sizeof name.text, "%s%s", tensor->place == HONE_IN_MEMORY ? TENSOR : "v_", tensor->name);
    else
        snprintf(name.text, sizeof name.text, "%c%u", tensor->place == HONE_IN_MASK ? 'm' : 't', position);
    return name;
}

static void print_number(FILE *out, double value)
{
    if (isfinite(value)) {
        struct hone_label digits = hone_float_spelling((float)value);
        fprintf(out, "%s%sf", digits.text, strpbrk(digits.text, ".e") ? "" : ".0");
    } else {
        fputs(isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY", out);
    }
}

static void print_formula(FILE *out, const char *formula, const struct hone_label *inputs)
{
    for (; *formula; formula++)
        if (*formula == '$')
            fputs(inputs[*++formula - 'a'].text, out);
        else
            fputc(*formula, out);
}

/* The line that gives a call's register its value. `kept_slot` is where an earlier pass may have left it, or 0. */
static void print_register(FILE *out, const struct hone_fused_graph *graph, const struct hone_fused_call *call,
                           unsigned kept_slot)
{
    struct hone_label inputs[HONE_CALL_MAX_INPUTS] = { 0 }, output = name_of(graph, call->output);
    for (unsigned i = 0; i < call->input_count; i++)
        inputs[i] = name_of(graph, call->inputs[i]);
    fprintf(out, "    const %creg %s = ", call->kind->gives, output.text);
    if (kept_slot)
        fprintf(out, "KEEP ? KEPT(%u) : ", kept_slot - 1);
    if (call->kind->role == HONE_CALL_MAP)
        print_formula(out, call->kind->opencl, inputs);
    else if (call->kind->role == HONE_CALL_REDUCE)
        fprintf(out, "totals->%s.all", output.text);
    else if (call->kind->role != HONE_CALL_CONSTANT)
        fprintf(out, "LOAD(%s)", inputs[0].text);
    else if (call->kind->spelling[0])
        fprintf(out, "at.%.3s_count", call->kind->spelling);
    else
        print_number(out, call->constant);
    fputs(";\n", out);
}

static void print_pass(FILE *out, const struct hone_fused_graph *graph, const struct hone_keeping *keeping,
                       unsigned pass)
{
    bool runs[HONE_FUSED_MAX_CALLS], is_read[HONE_FUSED_MAX_TENSORS] = { false };
    hone_fused_pass_calls(graph, pass, runs);
    HONE_FOR_CALLS (call, graph)
        for (unsigned i = 0; i < call->input_count && runs[call - graph->calls]; i++)
            is_read[call->inputs[i]] = true;
    fprintf(out, "\nINLINE void pass_%u(const struct place at, struct totals *totals)\n{\n", pass);
    fputs(pass == 1 ? "    INPUTS(FETCH_NEXT_ROW)\n" : "", out);
    HONE_FOR_CALLS (call, graph) {
        struct hone_label input = name_of(graph, call->inputs[0]), output = name_of(graph, call->output);
        unsigned slot = keeping->slot[call->output];
        bool is_first = keeping->first_pass[call->output] == pass;
        if (is_read[call->output])
            print_register(out, graph, call, is_first ? 0 : slot);
        if (is_first && slot)
            fprintf(out, "    if (KEEP) KEPT(%u) = %s;\n", slot - 1, output.text);
        if (is_first && call->kind->role == HONE_CALL_REDUCE)
            fprintf(out, "    REDUCE(%s, %s, %s);\n", output.text, call->kind->name, input.text);
        if (is_first && call->kind->role == HONE_CALL_STORE)
            fprintf(out, "    STORE(%s, %s);\n", output.text, input.text);
    }
    fputs("}\n", out);
}

static void print_totals(FILE *out, const struct hone_fused_graph *graph)
{
    bool any = false;
    for (const struct hone_call_kind *kind = hone_call_kinds; kind < hone_call_kinds + hone_call_kind_count; kind++) {
        bool is_used = false;
        HONE_FOR_CALLS (call, graph)
            is_used |= call->kind == kind && kind->role == HONE_CALL_REDUCE;
        if (!is_used)
            continue;
        fprintf(out, "\n#define %s_IDENTITY (vreg)(", kind->name);
        print_number(out, kind->identity);
        fprintf(out, ")\nINLINE vreg %s(vreg a, vreg b)\n{\n    return ", kind->name);
        print_formula(out, kind->opencl, (struct hone_label[]){ { "a" }, { "b" } });
        fputs(";\n}\n", out);
        any = true;
    }
    fprintf(out, "\nstruct totals {\n%s", any ? "" : "    char none;\n");
    HONE_FOR_CALLS (call, graph)
        if (call->kind->role == HONE_CALL_REDUCE)
            fprintf(out, "    struct total %s;\n", name_of(graph, call->output).text);
    fputs("};\n", out);
}

static void print_for_reductions(FILE *out, const struct hone_fused_graph *graph, unsigned pass, const char *macro)
{
    HONE_FOR_CALLS (call, graph)
        if (call->kind->role == HONE_CALL_REDUCE && call->pass == pass)
            fprintf(out, "            %s(%s, %s);\n", macro, name_of(graph, call->output).text, call->kind->name);
}

static void print_walk(FILE *out, const struct hone_fused_graph *graph, unsigned pass)
{
    bool reduces = false;
    const char *joint = "";
    HONE_FOR_CALLS (call, graph)
        reduces |= call->kind->role == HONE_CALL_REDUCE && call->pass == pass;
    fprintf(out, "        PASS(%u) {\n", pass);
    print_for_reductions(out, graph, pass, "START");
    fprintf(out, "            FOR_EACH_BLOCK(%s", reduces ? "true" : "");
    HONE_FOR_CALLS (call, graph) {
        if (!reduces && call->kind->role == HONE_CALL_STORE && call->pass == pass) {
            fprintf(out, "%sVARIES_BY_COL(%s)", joint, name_of(graph, call->output).text);
            joint = " || ";
        }
    }
    fprintf(out, ") {\n                RUN(pass_%u);\n", pass);
    print_for_reductions(out, graph, pass, "    COLLECT");
    fputs("            }\n", out);
    print_for_reductions(out, graph, pass, "FINISH");
    fputs("        }\n", out);
}

static void print_list(FILE *out, const struct hone_fused_graph *graph, const char *macro, size_t first, size_t end)
{
    fprintf(out, "#define %s(X)", macro);
    for (size_t i = first; i < end; i++)
        fprintf(out, " X(%s)", name_of(graph, graph->memory[i]).text);
    fputc('\n', out);
}

/* The canonical spelling has spaces around * and /, so it cannot end a comment. */
static void print_kernel(FILE *out, const struct hone_fused_graph *graph, const char *walk)
{
    struct hone_keeping keeping = hone_plan_keeping(graph);
    fprintf(out, "/* %s\n * Its calls are at the end of this source. */\n", graph->canonical);
    print_list(out, graph, "INPUTS", 0, graph->input_count);
    print_list(out, graph, "OUTPUTS", graph->input_count, graph->memory_count);
    fprintf(out, "%s#line 1 \"generated\"\n/* %s */\n", walk, graph->canonical);
    print_totals(out, graph);
    for (unsigned pass = 0; pass < graph->pass_count; pass++)
        print_pass(out, graph, &keeping, pass);
    fputs("\nINLINE void walk(WALK_ARGS)\n{\n    FOR_EACH_ROW {\n        struct totals totals;\n", out);
    for (unsigned pass = 0; pass < graph->pass_count; pass++)
        print_walk(out, graph, pass);
    fputs("    }\n}\n\n#if SPLIT\n", out);
    for (unsigned pass = 0; pass < graph->pass_count; pass++)
        fprintf(out, "KERNEL(" HONE_FUSED_STAGE_KERNEL ", %u)\n", pass, pass);
    fputs("#else\nKERNEL(fused, 0)\n#endif\n", out);
}

/* The loads are the function's parameters, and the store is its result. */
static void print_epilogue(FILE *out, const struct hone_fused_graph *graph, const char *gemm)
{
    const char *mark = strstr(gemm, EPILOGUE_MARK), *joint = "";
    fprintf(out, "%.*s/* %s */\n", (int)(mark - gemm), gemm, graph->canonical);
    print_list(out, graph, "EPILOGUE_INPUTS", 1, graph->input_count);
    fputs("INLINE vreg epilogue(", out);
    HONE_FOR_CALLS (call, graph) {
        if (call->kind->takes[0] == 'M') {
            fprintf(out, "%svreg %s", joint, name_of(graph, call->output).text);
            joint = ", ";
        }
    }
    fputs(")\n{\n", out);
    HONE_FOR_CALLS (call, graph)
        if (call->kind->role == HONE_CALL_STORE)
            fprintf(out, "    return %s;\n", name_of(graph, call->inputs[0]).text);
        else if (call->kind->takes[0] != 'M')
            print_register(out, graph, call, 0);
    fprintf(out, "}\n%s", mark + strlen(EPILOGUE_MARK));
}

static char *printed(void (*print)(FILE *, const struct hone_fused_graph *, const char *),
                     const struct hone_fused_graph *graph, const char *around, struct hone_error *err)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out)
        print(out, graph, around);
    if (out && fclose(out) == 0)
        return text;
    free(text);
    (void)hone_no_memory(err);
    return NULL;
}

char *hone_fused_kernel_source(const struct hone_fused_graph *graph, const char *walk, struct hone_error *err)
{
    return printed(print_kernel, graph, walk, err);
}

char *hone_fused_epilogue_source(const struct hone_fused_graph *graph, const char *gemm, struct hone_error *err)
{
    if (strstr(gemm, EPILOGUE_MARK))
        return printed(print_epilogue, graph, gemm, err);
    hone_error_set(err, HONE_UNSUPPORTED, "only the built-in GEMMs for OpenCL take an epilogue");
    return NULL;
}
