/* Print the seconds that one core needs to count and add up the bits of a 64-bit word in L1. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { WORDS = 2048, SUMS = 8, ROUNDS = 500000 };

uint64_t words[WORDS];

int main(void)
{
    uint64_t sums[SUMS] = {0}, total = 0;
    const clock_t start = clock();
    for (int round = 0; round < ROUNDS; round++) {
        __asm__ volatile("" : : "r"(words) : "memory"); /* so that each round really counts */
        for (int at = 0; at < WORDS; at += SUMS)
            for (int k = 0; k < SUMS; k++) sums[k] += (uint64_t)__builtin_popcountll(words[at + k]);
    }
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / ROUNDS / WORDS);
    for (int k = 0; k < SUMS; k++) total += sums[k];
    return total != 0;
}
