/* tools/emit.h: the contents of the files that `hone emit` writes. */
#ifndef HONE_TOOLS_EMIT_H
#define HONE_TOOLS_EMIT_H

#include "tools/cli.h"

#include <stdio.h>

struct cli_emission {
    struct cli *cli;
    const cJSON *answer;
    const cJSON *plan; /* as in core/plan_json.h */
    char stem[160];    /* of the files' names; also a C identifier: hone_gemm_basic */
};

/* A C comment that says which problem and device the answer is for, and how far it can be trusted. */
void cli_emit_comment(FILE *out, const struct cli_emission *emission);

/* For a simulated answer: macros for a CATLASS kernel. */
enum hone_status cli_emit_header(FILE *out, const struct cli_emission *emission, struct hone_error *err);

/* For a simulated answer with an expression or an epilogue: the listing of its vector cores' program. */
enum hone_status cli_emit_listing(FILE *out, const struct cli_emission *emission, struct hone_error *err);

#endif
