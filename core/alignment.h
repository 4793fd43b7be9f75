/* core/alignment.h: which of a problem's inputs and outputs lie at unaligned addresses. It is the attribute
 * `unaligned`, as in unaligned=A,C, which every OpenCL operation has. By default all are aligned. The subkind's
 * signature names the buffers and sets the divisibility. */
#ifndef HONE_CORE_ALIGNMENT_H
#define HONE_CORE_ALIGNMENT_H

#include "core/binding.h"

#define HONE_UNALIGNED "unaligned"
#define HONE_MAX_DIVISIBILITY 128 /* to which every OpenCL device aligns a buffer that it places itself */

/* Whether a config tuned for `tuned` may be given for `asked`, a problem of the same signature: not if it was tuned
 * with a buffer aligned that now is not. */
bool hone_alignment_serves(const struct hone_problem *tuned, const struct hone_problem *asked);

/* The attribute's canonical value. It is "" if all buffers are aligned. */
struct hone_unaligned {
    char text[HONE_MAX_ARGS * 64];
};
struct hone_unaligned hone_alignment_text(const struct hone_problem *problem);

/* Whether the operation may count on the address of its buffer at `position` being a multiple of the divisibility. */
bool hone_is_aligned(const struct hone_binding *binding, size_t position);

/* The subkind's name for that buffer, which the attribute goes by; NULL if it is none of the subkind's. */
const char *hone_buffer_role(const struct hone_binding *binding, size_t position);

/* The attribute among an operation's. It is not in the document, whose hash is the operation's identity. */
extern const cJSON hone_alignment_default;

/* Steps of hone_operation_parse(): before any expression is read, and after the document's attributes. */
enum hone_status hone_placement_parse(struct hone_operation *op, struct hone_error *err);
void hone_alignment_declare(struct hone_operation *op);

/* Steps of hone_problem_parse() and hone_bind(). */
enum hone_status hone_alignment_parse(const char *text, struct hone_problem *problem, struct hone_error *err);
enum hone_status hone_alignment_bind(struct hone_binding *binding, struct hone_error *err);

#endif
