/* A program that marks two steps for nsys, and then goes on for a while. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    for (int step = 0; step < 2; step++) {
        nvtxRangePushA("step");
        for (volatile long count = 0; count < 200000000; count++) {}
        nvtxRangePop();
        sleep(2);
    }
    puts("finished");
    return 6;
}
