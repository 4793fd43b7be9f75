/* C = A * B for n-by-n matrices, in tiles of TILE_I by TILE_J by TILE_K.
 *
 *   nest N          prints the time of the loop nest, and saves C
 *   nest N check    compares the saved C with the plain loops' */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* hone sets these; the defaults let the file be built by hand. */
#ifndef TILE_I
#define TILE_I 8
#define TILE_J 64
#define TILE_K 8
#endif

#define REPEATS 3
#define RESULT_FILE "c.bin"

static size_t tile_end(size_t start, size_t tile, size_t n)
{
    return start + tile < n ? start + tile : n;
}

static void multiply(size_t n, const float *restrict a, const float *restrict b, float *restrict c)
{
    for (size_t i = 0; i < n * n; i++)
        c[i] = 0;
    for (size_t i0 = 0; i0 < n; i0 += TILE_I)
        for (size_t k0 = 0; k0 < n; k0 += TILE_K)
            for (size_t j0 = 0; j0 < n; j0 += TILE_J)
                for (size_t i = i0; i < tile_end(i0, TILE_I, n); i++)
                    for (size_t k = k0; k < tile_end(k0, TILE_K, n); k++)
                        for (size_t j = j0; j < tile_end(j0, TILE_J, n); j++)
                            c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int run(size_t n, const float *a, const float *b, float *c)
{
    multiply(n, a, b, c); /* The first pass pays for page faults. */
    double start = now_ms();
    for (int i = 0; i < REPEATS; i++)
        multiply(n, a, b, c);
    printf("hone-time: %g ms\n", (now_ms() - start) / REPEATS);

    FILE *file = fopen(RESULT_FILE, "wb");
    size_t written = file ? fwrite(c, sizeof *c, n * n, file) : 0;
    return !file || fclose(file) != 0 || written != n * n;
}

static int check(size_t n, const float *a, const float *b, float *c)
{
    FILE *file = fopen(RESULT_FILE, "rb");
    size_t got = file ? fread(c, sizeof *c, n * n, file) : 0;
    if (!file || fclose(file) != 0 || got != n * n) {
        puts("cannot read " RESULT_FILE);
        return 1;
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            float want = 0;
            for (size_t k = 0; k < n; k++)
                want += a[i * n + k] * b[k * n + j];
            if (c[i * n + j] != want) {
                printf("C[%zu][%zu] is %g, not %g\n", i, j, c[i * n + j], want);
                return 1;
            }
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    float *a = n > 0 && n <= 16384 ? calloc(3 * n * n, sizeof *a) : NULL;
    if (!a) {
        fputs("usage: nest N [check], where three N-by-N matrices fit in memory\n", stderr);
        return 2;
    }
    /* Small whole numbers, whose sums are exact in any order. */
    unsigned state = 1;
    for (size_t i = 0; i < 2 * n * n; i++) {
        state = state * 1664525 + 1013904223;
        a[i] = (float)(state >> 29) - 4;
    }
    int status = (argc > 2 ? check : run)(n, a, a + n * n, a + 2 * n * n);
    free(a);
    return status;
}
