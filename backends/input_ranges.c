#include "backends/input_ranges.h"

/* The usual inputs give way to positive ones unless nearly all is finite; after those, a fair share will do. */
#define NEARLY_ALL 0.875
#define FAIR_SHARE 0.25

/* A few elements can miss by chance, and cost little to draw again. */
#define REDRAWN_BYTES (8 << 20)
#define DRAWS 4

static const double other_ranges[][2] = {
    { 0x1p-7, 1 }, { 1, 8 }, { -1, -0x1p-7 }, { -0x1p-7, 0x1p-7 }, { -1024, 1024 },
};
#define CHOICES (1 + HONE_COUNT(other_ranges))

static enum hone_status try_inputs(struct hone_filler *filler, size_t attempt, hone_input_trial *trial, void *context,
                                   double *share, struct hone_error *err)
{
    const struct hone_filler usual = *filler;
    filler->range = attempt % CHOICES ? other_ranges[attempt % CHOICES - 1] : NULL;
    filler->draw = (unsigned)(attempt / CHOICES);
    enum hone_status status = trial(context, share, err);
    *filler = usual;
    return status;
}

enum hone_status hone_choose_inputs(struct hone_filler *filler, size_t bytes, hone_input_trial *trial, void *context,
                                    struct hone_error *err)
{
    size_t attempts = CHOICES * (bytes > REDRAWN_BYTES ? 1 : DRAWS), tried = 0, best = 0;
    double share, best_share = 0;
    for (; tried < attempts && best_share < (tried == 1 ? NEARLY_ALL : FAIR_SHARE); tried++) {
        HONE_TRY(try_inputs(filler, tried, trial, context, &share, err));
        if (share > best_share) {
            best_share = share;
            best = tried;
        }
    }
    if (best_share == 0)
        return hone_fail(err, HONE_INVALID,
                         "an output of the expression is NaN or infinite everywhere, on small and large inputs of "
                         "either sign, so no config can be checked");
    return best + 1 == tried ? HONE_OK : try_inputs(filler, best, trial, context, &share, err);
}
