#include "base/symbols.h"

#include <dlfcn.h>
#include <string.h>

const char *symbols_resolve(void *library, const struct symbol *symbols, size_t count, void *api)
{
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        memcpy((char *)api + symbols[i].offset, &address, sizeof(address));
        if (!address && symbols[i].required && !missing)
            missing = symbols[i].name;
    }
    dlerror(); /* The process's next dlerror() must not return one of our misses. */
    return missing;
}
