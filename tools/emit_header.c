/* A simulated answer as a header for a CATLASS kernel; see tools/emit.h. */
#include "tools/emit.h"

#include <ctype.h>
#include <stdarg.h>

struct header {
    FILE *out;
    char prefix[sizeof((struct cli_emission *)NULL)->stem];
};

__attribute__((format(printf, 3, 4))) static void define(const struct header *header, const char *name, const char *fmt,
                                                         ...)
{
    va_list args;
    fprintf(header->out, "#define %s_%s ", header->prefix, name);
    va_start(args, fmt);
    vfprintf(header->out, fmt, args);
    va_end(args);
    fputc('\n', header->out);
}

static void define_tiling(const struct header *header, const cJSON *config)
{
    double m = hone_json_number(config, "l1_m", 0), n = hone_json_number(config, "l1_n", 0);
    double l1_k = hone_json_number(config, "l1_k", 0), l0_k = hone_json_number(config, "l0_k", 0);
    double offset = hone_json_number(config, "swizzle_offset", 0), way = hone_json_number(config, "swizzle_dir", 0);
    define(header, "L1_M", "%.0f", m);
    define(header, "L1_N", "%.0f", n);
    define(header, "L1_K", "%.0f", l1_k);
    define(header, "L0_M", "%.0f", m);
    define(header, "L0_N", "%.0f", n);
    define(header, "L0_K", "%.0f", l0_k);
    define(header, "SWIZZLE_OFFSET", "%.0f", offset);
    define(header, "SWIZZLE_DIR", "%.0f", way);
    fprintf(header->out,
            "\n/* Types, for where CATLASS's headers are included: using L1TileShape = %s_L1_TILE_SHAPE; */\n",
            header->prefix);
    define(header, "L1_TILE_SHAPE", "Catlass::GemmShape<%.0f, %.0f, %.0f>", m, n, l1_k);
    define(header, "L0_TILE_SHAPE", "Catlass::GemmShape<%.0f, %.0f, %.0f>", m, n, l0_k);
    define(header, "BLOCK_SCHEDULER", "Catlass::Gemm::Block::GemmIdentityBlockSwizzle<%.0f, %.0f>", offset, way);
}

enum hone_status cli_emit_header(FILE *out, const struct cli_emission *emission, struct hone_error *err)
{
    struct header header = { .out = out };
    const char *key = hone_json_text(emission->answer, "tiling_key", NULL);
    for (size_t i = 0; emission->stem[i]; i++)
        header.prefix[i] = (char)toupper((unsigned char)emission->stem[i]);
    cli_emit_comment(out, emission);
    fprintf(out, "#ifndef %s_H\n#define %s_H\n\n#include <stdint.h>\n\n", header.prefix, header.prefix);
    define(&header, "TUNED", "%d", !hone_json_is(emission->answer, "match", "default"));
    if (key)
        define(&header, "TILING_KEY", "%sULL", key);
    else
        fputs("/* There is no tiling key, since a value lies outside the operation's declared lists. */\n", out);
    fputc('\n', out);
    define_tiling(&header, hone_json_get(emission->answer, "config"));
    fputs("\n#endif\n", out);
    return HONE_OK;
}
