/* tests/support/shape_text.h: what a shapes file gives, as text to compare. */
#ifndef HONE_TESTS_SUPPORT_SHAPE_TEXT_H
#define HONE_TESTS_SUPPORT_SHAPE_TEXT_H

#include "proto/formats/shapes.h"
#include "tests/support/test.h"

#define shapes_test(function) cmocka_unit_test_teardown(function, release_kept)

extern const struct hone_variables gemm_variables;

/* Reads `text` as the file f.csv, overridden by `pairs` such as "n=1 A=fp16", or NULL. Gives the problems as
 * "m=1 A=fp32 w2 | …", then any dropped columns, then a line for each note; or else the error. */
const char *describe_shapes(const char *text, const struct hone_variables *variables, const char *pairs);

#endif
