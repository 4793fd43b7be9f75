/* daemon/import_check.h: judges the rows of an import before any is stored. */
#ifndef HONE_DAEMON_IMPORT_CHECK_H
#define HONE_DAEMON_IMPORT_CHECK_H

#include "daemon/venues.h"
#include "store/interchange.h"

/* Open `venues`, and zero the rest. */
struct hone_import_check {
    struct hone_venues venues;
    struct hone_import_place *places;
    size_t place_count;
    struct hone_import_row *rows;
    size_t row_count;
    size_t excluded; /* failed rows whose configs the operation rules out as well */

    struct place_index *indexed; /* a list of all that `tree` holds */
    void *tree;
    struct allowance *allowances;
    cJSON *first_model;
    struct hone_region region;
};

/* Adds a row, unless it is excluded. Blocks. */
enum hone_status hone_import_check_row(struct hone_import_check *check, const cJSON *row, struct hone_error *err);
void hone_import_check_clear(struct hone_import_check *check);

/* import_values.c: fails unless each value of the bound config is in a list of the operation, in one of its named
 * spaces, or in the request's "params". */
enum hone_status hone_import_check_values(struct hone_import_check *check, const struct hone_binding *binding,
                                          struct hone_error *err);

#endif
