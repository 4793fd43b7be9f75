/* backends/input_ranges.h: inputs on which a fused expression is finite. An output that is NaN or infinite says little
 * of a kernel, and sum(log(x)) is nothing else on the usual inputs. */
#ifndef HONE_BACKENDS_INPUT_RANGES_H
#define HONE_BACKENDS_INPUT_RANGES_H

#include "backends/fill.h"

/* Fills the inputs as the filler says, runs the reference, and gives its finite share. */
typedef enum hone_status hone_input_trial(void *context, double *finite_share, struct hone_error *err);

/* Tries ranges and draws in `filler` for a set of `bytes`. The last trial is the one to keep, and the filler is left as
 * it was. HONE_INVALID if an output is finite nowhere. */
enum hone_status hone_choose_inputs(struct hone_filler *filler, size_t bytes, hone_input_trial *trial, void *context,
                                    struct hone_error *err);

#endif
