/* The check that a scene in C is whole. Nothing is loaded, since that would run the input. */
#include "fuzz/fuzz.h"

#include <link.h>

#include "platform/shared_object.h"

bool fuzz_one(sb_bytes input) {
    return sb_shared_object_is_elf(input) && sb_shared_object_is_whole(input);
}

void fuzz_seeds(fuzz_sink *offer) {
    typedef struct {
        ElfW(Ehdr) header;
        ElfW(Phdr) segment;
        ElfW(Shdr) sections[2];
    } object;
    static const object whole = {{ELFMAG, .e_phoff = offsetof(object, segment),
                                  .e_shoff = offsetof(object, sections), .e_phnum = 1,
                                  .e_shnum = 2},
                                 {PT_LOAD, .p_filesz = sizeof(object)},
                                 {[1].sh_type = SHT_STRTAB}};
    for (size_t size = 0; size < sizeof whole; size++) {
        fuzz_require(!fuzz_one((sb_bytes){(const uint8_t *)&whole, size}));
    }
    offer((sb_bytes){(const uint8_t *)&whole, sizeof whole});
}
