/* tests/support/t1_problem.h: T1 files, written as changes to a small problem. JSON text may have ' in place of ". */
#ifndef HONE_TESTS_SUPPORT_T1_PROBLEM_H
#define HONE_TESTS_SUPPORT_T1_PROBLEM_H

#include "tests/support/home.h"

#define T1_OUTPUT "{'Name': 'y', 'Type': 'float', 'MemoryType': 'Vector', 'AccessType': 'WriteOnly', 'Size': 24}"

/* Writes p.json, a problem in KTT's dialect for the kernel `fill` of k.cl, with the parameter WG of 2, 4 or 8 and the
 * one argument T1_OUTPUT. Each of the three is members that replace those of the file, of its ConfigurationSpace and
 * of its KernelSpecification. */
void write_t1(const char *root, const char *space, const char *kernel);

#endif
