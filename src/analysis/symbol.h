/* symbol.h: what a kernel's symbol tells a reader. */
#ifndef ANALYSIS_SYMBOL_H
#define ANALYSIS_SYMBOL_H

#include "analysis/category.h"

struct symbol {
    /* With its namespaces, without template arguments: "at::native::reduce_kernel". */
    char *function;
    /* The other way round, so that variants differ: "reduce_kernel<512, 1, ReduceOp<float>>". */
    char *short_name;
    enum category category;
    const char *library; /* NULL if unknown. */
};

/* A symbol that is not mangled stands for itself. Returns 0 or -ENOMEM; clear it either way. */
int symbol_describe(struct symbol *symbol, const char *raw);
void symbol_clear(struct symbol *symbol);

#endif
