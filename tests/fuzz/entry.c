/* What libFuzzer calls. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run((sb_bytes){data, size});
    return 0;
}
