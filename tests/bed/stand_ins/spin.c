/* Spins for a moment at the bottom of a few calls, and prints its arguments. */
#include <stdio.h>
#include <time.h>

static __attribute__((noinline)) long descend(int depth)
{
    volatile long turns = 0;
    if (depth)
        return descend(depth - 1) + turns;
    /* From now, as nsys's start-up counts as this process's time. */
    for (clock_t end = clock() + 2 * CLOCKS_PER_SEC; clock() < end;)
        for (int turn = 0; turn < 1000000; turn++)
            turns++;
    return turns;
}

int main(int count, char **arguments)
{
    for (int at = 1; at < count; at++)
        printf("<%s>", arguments[at]);
    puts("");
    return descend(5) < 0;
}
