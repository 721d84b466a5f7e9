/* Lets a Python program mark its steps for nsys through ctypes. */
#include <nvtx3/nvToolsExt.h>

void begin_step(void) { nvtxRangePushA("step"); }
void end_step(void) { nvtxRangePop(); }
