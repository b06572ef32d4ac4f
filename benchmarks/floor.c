/* This machine's read bandwidth and multiply-add peak. floor.py compiles it for the CPU at hand. */
#include <stddef.h>

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX__)
#define BYTES 32
#else
#define BYTES 16
#endif
#define CHAINS 12

typedef double vec __attribute__((vector_size(BYTES), aligned(8)));
const int lanes = BYTES / 8, chains = CHAINS;

/* Both halves at once, which a core reads faster than one stream. */
double read_all(const double *data, size_t count) {
    vec sums[4] = {{0}};
    size_t half = count / lanes / 2;
    for (size_t i = 0; i + 2 <= half; i += 2)
        for (int j = 0; j < 4; j++) sums[j] += ((const vec *)data)[j / 2 * half + i + j % 2];
    vec total = sums[0] + sums[1] + sums[2] + sums[3];
    double result = 0;
    for (int j = 0; j < lanes; j++) result += total[j];
    return result;
}

double multiply_add(const double *data, size_t steps) {
    vec sums[CHAINS], factor = *(const vec *)data;
    for (int j = 0; j < CHAINS; j++) sums[j] = factor + (double)j;
    for (size_t i = 0; i < steps; i++)
        for (int j = 0; j < CHAINS; j++) sums[j] = sums[j] * factor + factor;
    double result = 0;
    for (int j = 0; j < CHAINS; j++)
        for (int lane = 0; lane < lanes; lane++) result += sums[j][lane];
    return result;
}
