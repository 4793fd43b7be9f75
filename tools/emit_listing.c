/* The program of a simulated answer's vector cores; see tools/emit.h. */
#include "tools/emit.h"

#include "backends/sim/listing.h"
#include "tools/bound.h"

enum hone_status cli_emit_listing(FILE *out, const struct cli_emission *emission, struct hone_error *err)
{
    struct cli_bound bound = { 0 };
    struct cli_simulated simulated = { 0 };
    enum hone_status status = cli_bind_answer(emission->cli, emission->answer, &bound, err);
    if (status == HONE_OK)
        status = cli_simulate(&bound, &simulated, err);
    if (status == HONE_OK && !simulated.kernel.program)
        status = hone_fail(err, HONE_UNSUPPORTED, "%s runs no program on the vector cores", bound.binding.op->name);
    if (status == HONE_OK) {
        cli_emit_comment(out, emission);
        hone_sim_list(&simulated.kernel, out);
    }
    hone_sim_kernel_clear(&simulated.kernel);
    cli_bound_clear(&bound);
    return status;
}
